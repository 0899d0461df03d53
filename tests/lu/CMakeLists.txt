add_executable(slant-lu-tests factorisation_test.cpp refusal_test.cpp)
target_include_directories(slant-lu-tests PRIVATE ${PROJECT_SOURCE_DIR}/host)
target_link_libraries(slant-lu-tests PRIVATE slant_test_support GTest::gtest_main)

# Adds a ctest entry for the cases that match `filter`. Further arguments are a launcher.
function(add_lu_cases name filter)
  add_test(NAME ${name}
    COMMAND ${ARGN} $<TARGET_FILE:slant-lu-tests> --gtest_brief=1 --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES
    ENVIRONMENT SLANT_REQUIRE_CUDA=1
    FAIL_REGULAR_EXPRESSION " 0 tests from|SKIPPED")
endfunction()

add_lu_cases(cpu.lu "-*cuda*")
if(SLANT_HAS_CUDA)
  target_sources(slant-lu-tests PRIVATE cost_test.cpp)
  target_link_libraries(slant-lu-tests PRIVATE CUDA::cudart)
  set(simulator ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/slant-sim)
  add_lu_cases(cuda.lu "*cuda*-Simulated*" slant-on-gpu ${simulator})
  add_lu_cases(cuda.lu-costs "Simulated*" ${simulator})
endif()
slant_compile_by_folder(slant-lu-tests)
