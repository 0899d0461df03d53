// Other people's files, against the results that their index lists.
#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "files.hpp"
#include "slant/error.hpp"
#include "slant/matrix_market.hpp"
#include "support/checks.hpp"

namespace slant::test {
namespace {

void expect_listed_result(const std::filesystem::path& path,
                          const std::map<std::string, std::string>& listed) {
  const Csr a = read_matrix_market<Complex>(path);
  EXPECT_EQ(a.rows, std::stol(listed.at("rows")));
  EXPECT_EQ(a.cols, std::stol(listed.at("cols")));
  const Complex sum = std::accumulate(a.values.begin(), a.values.end(), Complex{});
  EXPECT_NEAR(sum.real(), std::stod(listed.at("sum_real")), 1e-12);
  EXPECT_NEAR(sum.imag(), std::stod(listed.at("sum_imag")), 1e-12);

  // A sum cannot tell a transposed or conjugated triangle from the right one.
  const auto twin = path.parent_path() / (path.stem().string() + "_general.mtx");
  if (exists(twin)) {
    EXPECT_TRUE(same(a, read_matrix_market<Complex>(twin)));
  }
}

TEST(MarketCorpus, EveryFileGivesItsListedResult) {
  const std::filesystem::path folder = folder_from("SLANT_MATRIX_MARKET_DIR");
  const auto index = read_tsv(folder / "INDEX.tsv");
  ASSERT_FALSE(index.empty());
  for (const auto& listed : index) {
    const std::filesystem::path path = folder / listed.at("file");
    SCOPED_TRACE(path);
    if (listed.at("validity") == "valid") {
      expect_listed_result(path, listed);
      continue;
    }
    try {
      read_matrix_market<Complex>(path);
      ADD_FAILURE() << "it was accepted";
    } catch (const ParseError& error) {
      EXPECT_GE(error.line(), 1);
      EXPECT_LE(error.line(), std::ranges::count(read_file(path), '\n') + 1);
      EXPECT_TRUE(mentions(error.what(), {path.string() + ':' + std::to_string(error.line())}));
    }
  }
}

}  // namespace
}  // namespace slant::test
