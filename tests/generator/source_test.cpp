// The source of generated kernels, which needs no GPU.
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

Matrix<double> on_cpu(const Csr& csr, Format format = Format::brcsd2) {
  return {Device::cpu(), narrow<double>(csr), {.format = format}};
}

/// What follows the shared headers.
std::string own_part(const std::string& source) {
  return source.substr(source.find("using Operation ="));
}

Index occurrences(const std::string& text, const std::string& word) {
  Index count = 0;
  for (auto at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) ++count;
  return count;
}

TEST(Source, HasLiteralOffsetsAndNoTestsInTheInterior) {
  const std::string source = on_cpu(banded(100'000, 100'000, {-317, 0, 41})).cuda_source();
  EXPECT_EQ(occurrences(source, "#include"), 0);
  const std::string own = own_part(source);
  EXPECT_EQ(occurrences(own, "case "), 1);
  EXPECT_TRUE(mentions(own, {"{every_row(), -317,", "{every_row(), 0,", "{every_row(), 41,",
                             "Product<double, double>"}));
}

TEST(Source, NamesNoValueAndNoSize) {
  const auto source = [](Index rows, std::uint64_t seed) {
    return on_cpu(from_diagonals(rows, rows, {{-3, true}, {0}, {5, true}}, seed)).cuda_source();
  };
  EXPECT_EQ(source(50'000, 1), source(70'001, 2));
}

TEST(Source, FollowsTheTypeOfTheVectors) {
  const std::string source = on_cpu(stencil(16, 16)).cuda_source<Complex>();
  EXPECT_TRUE(mentions(own_part(source), {"Product<double, Complex<double>>"}));
}

TEST(Source, TilesThatDifferOnlyInTheirGapsShareACase) {
  const auto gaps = [](Index row) { return row % 101 != 0; };
  const Csr csr = from_diagonals(50'000, 50'001, {{0}, {1, false, gaps}});
  const std::string own = own_part(on_cpu(csr).cuda_source());
  EXPECT_EQ(occurrences(own, "case "), 1);
  EXPECT_EQ(occurrences(own, "table["), 1);
}

TEST(Source, StaysSmallWhateverThePattern) {
  std::vector<Csr> matrices{anti_diagonal(3000), anti_diagonal(30'000)};
  for (const NamedMatrix& named : awkward_matrices()) matrices.push_back(named.csr);
  for (std::uint64_t seed = 0; seed < 20; ++seed) matrices.push_back(random_pattern(seed, 5000));
  for (const Csr& csr : matrices) {
    const std::string own = own_part(on_cpu(csr).cuda_source());
    EXPECT_LE(occurrences(own, "case "), 8);
    EXPECT_LE(own.size(), 32'000U);
  }
}

TEST(Source, IsNotCompiledForTheCpu) {
  const Matrix<double> a(Device::cpu(), narrow<double>(stencil(16, 16)),
                         {.format = Format::dia, .generation = Generation::always});
  EXPECT_FALSE(a.prepare_kernel().generated);
  EXPECT_TRUE(mentions(a.kernel().reason, {"GPU"}));
}

TEST(Source, AnUnknownGenerationIsRefused) {
  EXPECT_REFUSED(
      Matrix<double>(Device::cpu(), narrow<double>(stencil(4, 4)), {.generation = Generation{7}}),
      "7", "Generation");
}

}  // namespace
}  // namespace slant::test
