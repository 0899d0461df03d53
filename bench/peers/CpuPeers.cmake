# Adds the CPU peers that install-peers.sh has installed to slant_bench_peers.
set(SLANT_MKL_ROOT ${PROJECT_BINARY_DIR}/peers CACHE PATH "Holds MKL's include/ and lib/")
set(mkl_libraries)
foreach(layer intel_lp64 gnu_thread core)
  # The wheels have no unversioned links. The GNU threading layer shares slant's OpenMP runtime.
  file(GLOB library ${SLANT_MKL_ROOT}/lib/libmkl_${layer}.so.?)
  list(APPEND mkl_libraries ${library})
endforeach()
# MKL exports FFTW's names too. Linked first, FFTW's own serve the peer and, in float, libslant.
find_library(fftw_threads fftw3_omp NO_CACHE)
if(fftw_threads AND (mkl_libraries OR SLANT_FFTW))
  set(fftw_is_peer TRUE)
  target_sources(slant_bench_peers PRIVATE peers/fftw.cpp accuracy/split_step.cpp)
  # As its author would build it. Fast math brings in glibc's vector sines and cosines.
  set_source_files_properties(accuracy/split_step.cpp
    PROPERTIES COMPILE_OPTIONS "-O3;-march=native;-ffast-math")
  target_link_libraries(slant_bench_peers
    PRIVATE "-Wl,--push-state,--no-as-needed,${fftw_threads},-lfftw3,-lfftw3f,--pop-state")
endif()
if(mkl_libraries)
  target_sources(slant_bench_peers PRIVATE
    peers/mkl.cpp peers/mkl_arithmetic.cpp peers/mkl_transform.cpp)
  target_include_directories(slant_bench_peers SYSTEM PRIVATE ${SLANT_MKL_ROOT}/include)
  target_link_libraries(slant_bench_peers
    PRIVATE -Wl,--push-state,--no-as-needed ${mkl_libraries} -Wl,--pop-state)
endif()

find_path(graphblas_headers GraphBLAS.h PATH_SUFFIXES suitesparse NO_CACHE)
find_library(graphblas_library graphblas NO_CACHE)
if(graphblas_headers AND graphblas_library)
  target_sources(slant_bench_peers PRIVATE peers/graphblas.cpp)
  target_include_directories(slant_bench_peers SYSTEM PRIVATE ${graphblas_headers})
  target_link_libraries(slant_bench_peers PRIVATE ${graphblas_library})
endif()

find_package(Eigen3 3.4 QUIET NO_MODULE)
if(Eigen3_FOUND)
  set(eigen_is_peer TRUE)
  target_sources(slant_bench_peers PRIVATE peers/eigen.cpp)
  target_link_libraries(slant_bench_peers PRIVATE Eigen3::Eigen)
  # As fast as its users would have it, whatever the build type. It cannot pick code at run time.
  set_source_files_properties(peers/eigen.cpp PROPERTIES COMPILE_OPTIONS "-O3;-DNDEBUG;-march=native")
endif()
