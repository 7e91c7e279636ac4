# Turns on the CUDA language if MIEN_CUDA asks for it, or allows it and a toolkit is there.

set(oldest_toolkit 12.0)

if(MIEN_CUDA)
  include(CheckLanguage)
  if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
    find_program(MIEN_NVCC nvcc PATHS /usr/local/cuda/bin)
    if(MIEN_NVCC)
      set(ENV{CUDACXX} ${MIEN_NVCC})
    endif()
  endif()
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    find_package(CUDAToolkit ${oldest_toolkit} QUIET)
  endif()

  if(CMAKE_CUDA_COMPILER AND CUDAToolkit_FOUND)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
      # Machine code for Turing, Ampere (which Ada runs), Jetson Orin (which cannot run Ampere's) and Hopper.
      # Later GPUs compile Hopper's PTX on first use.
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 87-real 90)
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_RUNTIME_LIBRARY Static)
    set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
    enable_language(CUDA)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # Debian 12's CMake lacks this flag.
    set(MIEN_BUILDS_CUDA ON)
  elseif(MIEN_CUDA STREQUAL "AUTO")
    message(STATUS "No working CUDA toolkit ${oldest_toolkit} or later: building without the CUDA module")
  else()
    message(FATAL_ERROR "MIEN_CUDA is on, but there is no working CUDA toolkit ${oldest_toolkit} or later")
  endif()
endif()
