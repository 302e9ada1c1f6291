cmake_minimum_required(VERSION 3.13)
project(stand_in NONE)
include(record.cmake)
include(cmake_modules/env.cmake)
