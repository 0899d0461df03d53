find_package(PNG REQUIRED)

add_library(slant_test_files STATIC files.cpp)
target_include_directories(slant_test_files PUBLIC .)
target_link_libraries(slant_test_files PUBLIC slant_io PRIVATE PNG::PNG)

add_executable(slant-io-tests figure_test.cpp writers_test.cpp)
target_link_libraries(slant-io-tests PRIVATE slant_test_files GTest::gtest_main)
add_test(NAME io COMMAND slant-io-tests)

find_package(ZLIB REQUIRED)
add_executable(slant-market-tests market_corpus_test.cpp market_test.cpp)
target_link_libraries(slant-market-tests
  PRIVATE slant_test_files slant_test_support GTest::gtest_main ZLIB::ZLIB)
target_compile_options(slant-market-tests PRIVATE -O0)
add_test(NAME io.market COMMAND slant-market-tests --gtest_filter=Market.*)

if(DEFINED ENV{SLANT_MATRIX_MARKET_DIR})
  add_test(NAME io.market_corpus COMMAND slant-market-tests --gtest_filter=MarketCorpus.*)
  set_tests_properties(io.market_corpus PROPERTIES
    ENVIRONMENT SLANT_MATRIX_MARKET_DIR=$ENV{SLANT_MATRIX_MARKET_DIR})
endif()
