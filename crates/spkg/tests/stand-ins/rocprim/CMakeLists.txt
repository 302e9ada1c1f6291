cmake_minimum_required(VERSION 3.13)
project(stand_in CXX)
include(record.cmake)
