add_executable(slant-capi-tests
  choice_test.cpp climbing_test.cpp device_test.cpp host_memory_test.cpp kgs_test.cpp
  matrix_test.cpp refusal_test.cpp solver_test.cpp support.cpp vector_test.cpp)
target_compile_definitions(slant-capi-tests PRIVATE SLANT_PROJECT_VERSION="${PROJECT_VERSION}")
target_link_libraries(slant-capi-tests PRIVATE slant GTest::gtest_main)

function(add_capi_cases name filter)
  add_test(NAME ${name}
    COMMAND ${ARGN} $<TARGET_FILE:slant-capi-tests> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION " 0 tests from|SKIPPED")
endfunction()

add_capi_cases(cpu.capi "-*cuda*")
if(SLANT_HAS_CUDA)
  target_sources(slant-capi-tests PRIVATE stream_test.cpp)
  target_link_libraries(slant-capi-tests PRIVATE CUDA::cudart)
  add_capi_cases(cuda.capi "*cuda*" slant-on-gpu ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/slant-sim)
endif()
slant_compile_by_folder(slant-capi-tests)
