cmake_minimum_required(VERSION 3.13)
project(stand_in NONE)
include(../record.cmake)
install(PROGRAMS ../record DESTINATION bin RENAME clang++)
