cmake_minimum_required(VERSION 3.25)
project(mien VERSION 0.1.0 LANGUAGES CXX)

set(MIEN_CUDA AUTO CACHE STRING "Build the CUDA module: ON, OFF, or AUTO (when a toolkit is found)")
set(MIEN_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined")
option(MIEN_TESTS "Build the tests and benchmarks" ON)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(cmake/Settings.cmake)
include(cmake/Cuda.cmake)
include(cmake/Layers.cmake)

add_subdirectory(src)
add_subdirectory(cli)
if(MIEN_TESTS)
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
