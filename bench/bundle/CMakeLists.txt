# slant-bench without the CPU peers.
add_executable(slant-bench-for-bundle EXCLUDE_FROM_ALL ../peers/peer.cpp)
target_compile_definitions(slant-bench-for-bundle PRIVATE SLANT_BENCH_MKL=0)
target_link_libraries(slant-bench-for-bundle PRIVATE slant_bench_front slant_bench)
set_target_properties(slant-bench-for-bundle PROPERTIES
  OUTPUT_NAME slant-bench
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

set(programs slant-bench-for-bundle slant-tests slant-sim-instruction-tests)
if(SLANT_CLI)
  list(APPEND programs slant-cli)
endif()
set(variants ${SLANT_TUNING_VARIANTS})
list(TRANSFORM programs REPLACE "(.+)" "$<TARGET_FILE:\\1>")
list(TRANSFORM variants REPLACE "(.+)" "$<TARGET_FILE:\\1>")

add_custom_target(gpu-bundle
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/assemble.sh ${PROJECT_BINARY_DIR}/gpu-bundle
          $<TARGET_SONAME_FILE_NAME:slant> ${programs} --variants ${variants}
  COMMAND_EXPAND_LISTS VERBATIM)
