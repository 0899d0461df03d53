find_package(OpenMP REQUIRED COMPONENTS CXX)

function(slant_add_kernels target)
  add_library(${target} OBJECT ${ARGN})
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set_target_properties(${target} PROPERTIES
    CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

set(cpu_event_kernels
  cpu/events/add.cpp cpu/events/multiply.cpp cpu/events/offsets.cpp cpu/events/stream.cpp
  cpu/events/diagonals.cpp)
slant_add_kernels(slant_cpu_kernels
  cpu/combine.cpp cpu/diagonal.cpp cpu/elementwise.cpp cpu/sorting.cpp cpu/values.cpp cpu/csr.cpp
  cpu/sell.cpp cpu/kgs/pointwise.cpp cpu/solve/diagonal_survey.cpp cpu/solve/gram_schmidt.cpp
  cpu/solve/polynomial.cpp cpu/solve/residual.cpp cpu/solve/rows.cpp cpu/spectral/lines.cpp
  cpu/several.cpp cpu/several_strips.cpp cpu/team.cpp cpu/triangular.cpp ${cpu_event_kernels})
set_source_files_properties(cpu/solve/diagonal_survey.cpp PROPERTIES
  COMPILE_OPTIONS "-ffinite-math-only;-fno-signed-zeros;-fno-trapping-math")
# Sums and products of matrices give the same bits on every path and device, so nothing is fused.
# GCC's vectoriser fuses complex products even without contraction.
set_source_files_properties(${cpu_event_kernels} PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-tree-vectorize")
# Nor in multigrid's set-up, whose aggregates are the same on both devices.
target_sources(slant_cpu_kernels PRIVATE
  cpu/multigrid/cycle.cpp cpu/multigrid/products.cpp cpu/multigrid/rows.cpp)
set_source_files_properties(cpu/multigrid/products.cpp cpu/multigrid/rows.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-trapping-math;-fno-math-errno")
set_source_files_properties(cpu/multigrid/cycle.cpp PROPERTIES COMPILE_OPTIONS -fno-trapping-math)
target_link_libraries(slant_cpu_kernels PUBLIC OpenMP::OpenMP_CXX)
# Packs never cross a library boundary, so how they are passed without AVX does not matter.
target_compile_options(slant_cpu_kernels PRIVATE -ffp-contract=fast -Wno-psabi)
slant_sanitize_one_copy(slant_cpu_kernels)

slant_add_kernels(slant_cpu_flow_kernels
  cpu/flow/sliced.cpp cpu/flow/table.cpp cpu/flow/words.cpp cpu/team.cpp)
target_link_libraries(slant_cpu_flow_kernels PUBLIC OpenMP::OpenMP_CXX)
target_compile_options(slant_cpu_flow_kernels PRIVATE -Wno-psabi)
# Lets GCC take the tests of a row's parity and of the force out of the long loop over its words.
set_source_files_properties(cpu/flow/sliced.cpp PROPERTIES
  COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:--param=max-unswitch-insns=600>)
slant_sanitize_one_copy(slant_cpu_flow_kernels)

if(SLANT_HAS_CUDA)
  # The diagonal kernel stands apart, as the GPU bundle builds it with other constants too.
  slant_add_kernels(slant_cuda_diagonal cuda/diagonal.cu)
  slant_add_kernels(slant_cuda_kernels
    cuda/combine.cu cuda/elementwise.cu cuda/sorting.cu cuda/csr.cu cuda/sell.cu cuda/spectral.cu
    cuda/events/add.cu cuda/events/columns.cu cuda/events/multiply.cu cuda/events/offsets.cu
    cuda/events/stream.cu cuda/kgs/pointwise.cu cuda/solve/gram_schmidt.cu cuda/solve/lanczos.cu
    cuda/solve/polynomial.cu cuda/solve/residual.cu cuda/solve/rows.cu cuda/several.cu
    cuda/triangular.cu cuda/events/diagonals.cu)
  target_sources(slant_cuda_kernels PRIVATE cuda/multigrid/products.cu cuda/multigrid/rows.cu)
  set_source_files_properties(cuda/multigrid/products.cu cuda/multigrid/rows.cu PROPERTIES
    COMPILE_OPTIONS --fmad=false)
  slant_add_kernels(slant_cuda_flow_kernels cuda/flow/lattice.cu)
  # With SLANT_WERROR, a spilled register or an array in local memory fails the build.
  foreach(target slant_cuda_diagonal slant_cuda_kernels slant_cuda_flow_kernels)
    target_compile_options(${target} PRIVATE -Xptxas=--warn-on-spills,--warn-on-local-memory-usage)
  endforeach()
endif()
