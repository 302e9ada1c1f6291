cmake_minimum_required(VERSION 3.13)
project(stand_in NONE)
include(../record.cmake)
add_custom_target(clang-tidy)
