find_package(PNG REQUIRED)

add_library(slant_test_files STATIC files.cpp)
target_include_directories(slant_test_files PUBLIC .)
target_link_libraries(slant_test_files PUBLIC slant_io PRIVATE PNG::PNG)

add_executable(slant-io-tests figure_test.cpp writers_test.cpp)
target_link_libraries(slant-io-tests PRIVATE slant_test_files GTest::gtest_main)
add_test(NAME io COMMAND slant-io-tests)
