find_package(GTest REQUIRED)

if(SLANT_HAS_CUDA)
  add_subdirectory(simulator)
endif()

if(SLANT_CLI)
  add_subdirectory(io)
endif()
