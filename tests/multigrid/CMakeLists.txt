add_executable(slant-multigrid-tests multigrid_test.cpp)
target_link_libraries(slant-multigrid-tests PRIVATE slant_test_support GTest::gtest_main)

# Adds a ctest entry for the cases that match `filter`. Further arguments are a launcher.
function(add_multigrid_cases name filter)
  add_test(NAME ${name}
    COMMAND ${ARGN} $<TARGET_FILE:slant-multigrid-tests> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT SLANT_REQUIRE_CUDA=1
    FAIL_REGULAR_EXPRESSION " 0 tests from|SKIPPED")
endfunction()

add_multigrid_cases(cpu.multigrid "-*cuda*:Simulated*")
if(SLANT_HAS_CUDA)
  target_sources(slant-multigrid-tests PRIVATE cost_test.cpp)
  set(simulator ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/slant-sim)
  add_multigrid_cases(cuda.multigrid "*cuda*-Simulated*" slant-on-gpu ${simulator})
  add_multigrid_cases(cuda.multigrid-costs "Simulated*" ${simulator})
endif()
slant_compile_by_folder(slant-multigrid-tests)
