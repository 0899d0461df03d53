# Makes every GoogleTest program in the including folder, and below it, quick to compile. Optimising
# or instrumenting GoogleTest's macros takes longer than the tests run.

# A test's own code keeps ASan, which sees what the library hands back to it.
set(slant_test_options)
if(CMAKE_BUILD_TYPE STREQUAL "Sanitize")
  set(slant_test_options -fno-sanitize=undefined,float-cast-overflow)
endif()

# A precompiled header serves only units with its own options, and some programs inherit OpenMP.
find_package(OpenMP REQUIRED COMPONENTS CXX)
add_library(slant_test_program INTERFACE)
target_link_libraries(slant_test_program INTERFACE GTest::gtest OpenMP::OpenMP_CXX)
target_compile_options(slant_test_program INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-O0;${slant_test_options}>")
# nvcc's -O is for host code alone, and cannot be given twice.
string(REGEX REPLACE "-O[0-3]" "" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# An executable, so that it is position independent in the way that the programs are.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "int main() {}\n")
add_executable(slant_precompiled EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(slant_precompiled PRIVATE slant_test_program)
target_precompile_headers(slant_precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled/tests.hpp)

function(slant_set_up_test_program target)
  target_link_libraries(${target} PRIVATE slant_test_program)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  if(NOT sources MATCHES "\\.cu(;|$)")
    target_precompile_headers(${target} REUSE_FROM slant_precompiled)
  endif()
  if(NOT CMAKE_BUILD_TYPE STREQUAL "Sanitize")
    return()
  endif()
  # A source of the library that is compiled into a test keeps UBSan.
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source BASE_DIRECTORY ${folder} NORMALIZE)
    cmake_path(IS_PREFIX CMAKE_CURRENT_SOURCE_DIR ${source} is_test)
    if(NOT is_test)
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} APPEND PROPERTY
        COMPILE_OPTIONS -fsanitize=undefined,float-cast-overflow)
      set_property(SOURCE ${source} TARGET_DIRECTORY ${target} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
    endif()
  endforeach()
endfunction()

function(slant_set_up_test_programs folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(libraries ${target} LINK_LIBRARIES)
    if(libraries MATCHES "GTest::g(test|mock)_main")
      slant_set_up_test_program(${target})
    endif()
  endforeach()
  get_directory_property(folders DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(below IN LISTS folders)
    slant_set_up_test_programs(${below})
  endforeach()
endfunction()

cmake_language(DEFER CALL slant_set_up_test_programs ${CMAKE_CURRENT_SOURCE_DIR})
