find_package(GTest REQUIRED)

if(SLANT_HAS_CUDA)
  add_subdirectory(simulator)
endif()
