cmake_minimum_required(VERSION 3.13)
project(stand_in NONE)
include(record.cmake)
find_package(Git)
install(DIRECTORY bin DESTINATION . USE_SOURCE_PERMISSIONS)
# Testing steps
message(FATAL_ERROR "the recipe must remove this section")
# Code analysis
