// Every format, in every scalar type, against the plain loop.
#include "formats/format_cases.hpp"

namespace slant::test {
namespace {

constexpr Complex alpha{1.5, -0.5};
constexpr Complex beta{-0.5, 2};

/// The bits of `choice` pick the index widths and where the arrays live.
Arrays arrays_from(std::size_t choice) {
  return {(choice & 1) != 0, (choice & 2) != 0, (choice & 4) != 0, (choice & 8) != 0};
}

class Multiply : public FormatTest {};

TEST_P(Multiply, AwkwardMatrices) {
  for (std::size_t i = 0; i < awkward_matrices().size(); ++i) {
    const auto& [name, csr] = awkward_matrices()[i];
    SCOPED_TRACE(name);
    const auto a = make(csr, {}, arrays_from(GetParam().position + i));
    if (GetParam().format != Format::automatic) {
      EXPECT_EQ(a->format(), GetParam().format);
    }
    EXPECT_NE(a->format(), Format::automatic);
    expect_holds(*a, csr);
    EXPECT_TRUE(multiplies_like(*a, csr, {alpha, beta, 1, 1}));
  }
}

TEST_P(Multiply, RandomPatterns) {
  const std::size_t count = small_or_large(10, 30);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t seed = GetParam().position * count + i;
    SCOPED_TRACE("seed " + std::to_string(seed));
    const Csr csr = random_pattern(seed, i % 10 == 9 ? 5000 : 500);
    const auto a = make(csr, {.find_constant_diagonals = seed % 5 != 0}, arrays_from(seed));
    expect_holds(*a, csr, seed % 2 == 0 ? Product{} : Product{alpha, beta});
  }
}

TEST_P(Multiply, AnyAlphaAndBeta) {
  const Csr csr = stencil(12, 13);
  const auto a = make(csr);
  const Complex i{0, types().complex_vectors ? 1.0 : 0.0};
  for (const Product how : {Product{alpha, 0}, {1, 1}, {0, beta}, {0, 0}, {i, i}, {1.0 + i, -1}}) {
    EXPECT_TRUE(multiplies_like(*a, csr, how)) << how.alpha << " A x + " << how.beta << " y";
  }
}

// A shift of one real number puts complex<double> at 8 mod 16.
TEST_P(Multiply, VectorsAtAnyNaturalAlignment) {
  const Csr csr = banded(390, 390, {-4, -1, 0, 2});
  const auto a = make(csr);
  for (const auto& [x_shift, y_shift] : {std::pair{0, 1}, {1, 0}, {2, 3}, {3, 2}, {4, 4}}) {
    EXPECT_TRUE(multiplies_like(*a, csr, {1, 0, x_shift, y_shift})) << x_shift << ", " << y_shift;
  }
  EXPECT_TRUE(multiplies_like(*a, csr, {alpha, beta, 0, 3}));
}

// The other tests' values are exact in float, so they would miss a sum done in too narrow a type.
TEST_P(Multiply, KeepsThePrecisionOfItsType) {
  Random random(1);
  const Values inexact = random.inexact_values(300);
  Csr csr = banded(300, 300, {-5, 0, 1});
  for_each_entry(csr, [&](Index row, Index column, Complex& value) {
    value = inexact[column == row ? row : 5 + column - row];
  });
  csr = types().matrix(csr);
  const Values x = types().vector(random.inexact_values(300));
  const Complex third = types().scalar(1.0 / 3);
  const Values y = make(csr)->multiply(x, x, {third, third});
  EXPECT_LE(max_difference(y, combine(third, product(csr, x), third, x)), 8 * types().epsilon());
}

TEST_P(Multiply, NonFiniteXReachesOnlyRowsWithAnEntryInItsColumn) {
  const auto with_gaps = [](Index row) { return row % 4 != 0 || row > 256; };
  Csr csr = from_diagonals(400, 400, {{-3, true, with_gaps}, {1, false, with_gaps}, {200}});
  for_each_entry(csr, [](Index row, Index column, Complex& value) {
    if (row == 300 && column == 301) value = 0;  // A stored zero is an entry: 0 * Inf is NaN.
  });
  csr = types().matrix(csr);
  Values x = types().vector(Random(1).values(400));
  for (const Index column : {0, 1, 61, 129, 301, 399}) x[column] = column % 3 == 0 ? nan : infinity;
  EXPECT_TRUE(same(make(csr)->multiply(x, Values(400), {}), product(csr, x)));
}

TEST_P(Multiply, NonFiniteConstantDiagonalReachesOnlyItsOwnRows) {
  Csr csr = from_diagonals(300, 300,
                           {{-2, true, [](Index row) { return row % 5 == 0; }},
                            {0},
                            {3, true, [](Index row) { return row % 7 == 0; }},
                            {290, true}});
  for_each_entry(csr, [](Index row, Index column, Complex& value) {
    if (column != row) value = column == row + 3 ? nan : infinity;
  });
  expect_holds(*make(csr), csr);
}

INSTANTIATE_CASES(Formats, Multiply, format_cases({all_types.begin(), all_types.end()}));

class MultiplyAtScale : public FormatTest {
protected:
  /// Constant and stored diagonals, far offsets and a long gap, on many blocks of rows.
  Csr large_matrix() const {
    const Index size = small_or_large(20'001, 1'050'001);
    const auto outside_the_gap = [=](Index row) { return row < size / 5 || row > size / 2; };
    return from_diagonals(size, size,
                          {{-size / 3}, {-1, true}, {0}, {1000, true, outside_the_gap}});
  }
};

// At this size the CPU writes y around the cache, with stores that need alignment.
TEST_P(MultiplyAtScale, MatchesThePlainLoop) {
  const Csr csr = large_matrix();
  const auto a = make(csr, {}, arrays_from(GetParam().position));
  EXPECT_TRUE(multiplies_like(*a, csr));
  EXPECT_TRUE(multiplies_like(*a, csr, {alpha, 0, 0, 1}));
  EXPECT_TRUE(same(a->to_csr(), types().matrix(csr)));
}

/// Each type in one format, and each format with some type.
std::vector<FormatCase> one_format_per_type() {
  std::vector<FormatCase> cases = format_cases({all_types.begin(), all_types.end()});
  std::erase_if(cases, [](const FormatCase& c) {
    return c.format != forced_formats[c.position % all_types.size() % forced_formats.size()];
  });
  return cases;
}

INSTANTIATE_CASES(Formats, MultiplyAtScale, one_format_per_type());

TEST(FormatsOnCpu, ThreadCountDoesNotChangeABit) {
  Random random(1);
  Csr csr = scrambled(stencil(150, 401));
  csr.values = random.inexact_values(std::ssize(csr.values));
  const Values x = random.inexact_values(csr.rows);
  for (const Format format : forced_formats) {
    for (const Types types : {real32, complex64}) {
      const auto multiply_with = [&](int threads) {
        return AnyMatrix::make(Device::cpu({.threads = threads}), types, csr, {.format = format})
            ->multiply(x, x, {alpha, beta});
      };
      const Values serial = multiply_with(1);
      for (const int threads : {2, 3, 7}) {
        EXPECT_TRUE(same(multiply_with(threads), serial))
            << to_string(format) << ", " << types.name() << ", " << threads << " threads";
      }
    }
  }
}

}  // namespace
}  // namespace slant::test
