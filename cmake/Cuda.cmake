# Sets SLANT_HAS_CUDA, and compiles device code so that the simulator can read it.
set(SLANT_HAS_CUDA OFF)
if(SLANT_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(NOT SLANT_CUDA OR NOT CMAKE_CUDA_COMPILER)
  message(STATUS "slant: building the CPU back end alone (no nvcc, or SLANT_CUDA is off)")
  return()
endif()

set(SLANT_HAS_CUDA ON)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES OFF)
endif()
enable_language(CUDA)
find_package(CUDAToolkit 13.0 REQUIRED)

# CMake 3.25.1 does not know nvcc's flag for C++20.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA_STANDARD 20)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)

string(APPEND CMAKE_CUDA_FLAGS " --no-compress")
if(NOT CMAKE_CUDA_ARCHITECTURES)
  # One PTX, assembled for A100 and H100: what the simulator interprets is what the cards run.
  string(APPEND CMAKE_CUDA_FLAGS " -gencode=arch=compute_80,code=[compute_80,sm_80,sm_90]")
endif()
