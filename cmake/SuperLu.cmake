if(NOT TARGET superlu::superlu)
  find_package(superlu REQUIRED NO_MODULE)
endif()

# What travels to other machines takes the reference BLAS along, whichever the system prefers. It is
# a hundredth of OpenBLAS's size, and starts no threads.
find_file(SLANT_REFERENCE_BLAS libblas.so.3
  PATHS /usr/lib/${CMAKE_LIBRARY_ARCHITECTURE}/blas NO_DEFAULT_PATH)
if(SLANT_PORTABLE AND NOT SLANT_REFERENCE_BLAS)
  message(FATAL_ERROR "Install libblas3, or set SLANT_REFERENCE_BLAS to the libblas.so.3 to carry")
endif()
