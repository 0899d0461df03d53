// What analysis finds, which format it picks, and what that format costs.
#include <algorithm>
#include <set>

#include "formats/format_cases.hpp"

namespace slant::test {
namespace {

constexpr Index tile_rows = 128;

std::set<Index> offsets_in_rows(const Csr& a, Index first, Index end) {
  std::set<Index> offsets;
  for (Index row = first; row < end; ++row) {
    for (Index k = a.row_offsets[row]; k < a.row_offsets[row + 1]; ++k) {
      offsets.insert(a.columns[k] - row);
    }
  }
  return offsets;
}

/// Counts slots one tile and one diagonal at a time.
MatrixStructure brute_force_structure(const Csr& a) {
  const std::set<Index> offsets = offsets_in_rows(a, 0, a.rows);
  MatrixStructure structure{.diagonals = std::ssize(offsets)};
  for (Index first = 0; first < a.rows; first += tile_rows) {
    const Index height = std::min(tile_rows, a.rows - first);
    const Index last = first + height - 1;
    const auto crosses_tile = [&](Index offset) {
      return last + offset >= 0 && first + offset < a.cols;
    };
    structure.dia_slots += height * structure.diagonals;
    structure.brcsd1_slots += height * std::ranges::count_if(offsets, crosses_tile);
    structure.brcsd2_slots += height * std::ssize(offsets_in_rows(a, first, last + 1));
  }
  return structure;
}

class Structure : public DeviceTest<> {
protected:
  Matrix<double> make(const Csr& csr, MatrixOptions options = {}) const {
    options.selector = Selector::class_rule;
    return {device, narrow<double>(csr), options};
  }

  void expect_brute_force_counts(const Csr& csr, Format format) const {
    const MatrixStructure actual = make(csr, {.format = format}).structure();
    const MatrixStructure expected = brute_force_structure(csr);
    EXPECT_EQ(actual.diagonals, expected.diagonals);
    EXPECT_EQ(actual.dia_slots, expected.dia_slots);
    EXPECT_EQ(actual.brcsd1_slots, expected.brcsd1_slots);
    EXPECT_EQ(actual.brcsd2_slots, expected.brcsd2_slots);
  }
};

TEST_P(Structure, SlotCountsOfAwkwardMatricesMatchBruteForce) {
  for (const auto& [name, csr] : awkward_matrices()) {
    SCOPED_TRACE(name);
    expect_brute_force_counts(csr, Format::automatic);
  }
}

TEST_P(Structure, SlotCountsOfRandomPatternsMatchBruteForceInAnyFormat) {
  for (int seed = 0; seed < small_or_large(30, 150); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    expect_brute_force_counts(random_pattern(seed, 1000), forced_formats[seed % 3]);
  }
}

TEST_P(Structure, NearDiagonalsAreClassOne) {
  const Matrix<double> a = make(banded(1024, 1024, {-32, -1, 0, 1, 32}));
  EXPECT_EQ(a.structure().matrix_class, 1);
  EXPECT_EQ(a.format(), Format::dia);
}

TEST_P(Structure, FarDiagonalsAreClassTwo) {
  const Matrix<double> a = make(banded(1024, 1024, {-700, 0, 512}));
  EXPECT_EQ(a.structure().matrix_class, 2);
  EXPECT_EQ(a.format(), Format::brcsd1);
}

TEST_P(Structure, LongGapsAreClassThree) {
  const auto near_the_ends = [](Index row) { return row < 200 || row > 900; };
  const Matrix<double> a = make(from_diagonals(1024, 1024, {{0}, {1, false, near_the_ends}}));
  EXPECT_EQ(a.structure().matrix_class, 3);
  EXPECT_EQ(a.format(), Format::brcsd2);
}

TEST_P(Structure, SimplerFormatWinsWhenItIsAlmostAsSmall) {
  const Matrix<double> a = make(banded(4096, 4096, {-1, 0, 1, 128}));
  EXPECT_LT(a.structure().brcsd1_slots, a.structure().dia_slots);
  EXPECT_EQ(a.format(), Format::dia);
}

TEST_P(Structure, ForcedFormatDoesNotChangeTheClass) {
  const Matrix<double> a = make(banded(1024, 1024, {-700, 0, 512}), {.format = Format::dia});
  EXPECT_EQ(a.structure().matrix_class, 2);
  EXPECT_EQ(a.format(), Format::dia);
}

TEST_P(Structure, ConstantDiagonalsAreFoundUnlessOptionsForbid) {
  const auto constant_diagonals = [&](const Csr& csr, const MatrixOptions& options) {
    return make(csr, options).structure().constant_diagonals;
  };
  Csr csr = stencil(15, 20);
  EXPECT_EQ(constant_diagonals(csr, {}), 8);
  EXPECT_EQ(constant_diagonals(scrambled(csr), {}), 8);
  EXPECT_EQ(constant_diagonals(csr, {.varying_diagonals = {0, 1, -20}}), 6);
  EXPECT_EQ(constant_diagonals(csr, {.find_constant_diagonals = false}), 0);
  csr.values[1] = std::nextafter(csr.values[1].real(), infinity);
  EXPECT_EQ(constant_diagonals(csr, {}), 7);
}

TEST_P(Structure, OffsetsMayReachTheLargestDimension) {
  // Analysis takes a bit for each possible offset, which is too much to shadow in a slow run.
  const auto last = small_or_large<std::int32_t>(1 << 24, max_dimension - 1);
  const Csr widest{2, last + 1, {0, 1, 3}, {last, 0, last}, {1, 2, 3}};
  EXPECT_TRUE(same(widen(make(widest).to_csr()), widest));
}

TEST_P(Structure, FullDiagonalsCostTheirValuesAndLittleMore) {
  const Index rows = 2048;
  for (const Format format : forced_formats) {
    const Matrix<double> a = make(banded(rows, rows, {-2, -1, 0, 1, 2}), {.format = format});
    EXPECT_GE(a.product_bytes(), (8 * 5 + 16) * rows - 100);
    EXPECT_LE(a.product_bytes(), (8 * 5 + 16 + 1) * rows);
    EXPECT_EQ(a.product_bytes<Complex>() - a.product_bytes(), 16 * rows);
    EXPECT_GE(a.storage_bytes(), 8 * a.nnz());
    EXPECT_LE(a.storage_bytes(), 9 * a.nnz());
  }
}

TEST_P(Structure, PeriodicKgsOperatorMovesAtMost44BytesARow) {
  using Grid = std::vector<Index>;
  for (const Grid& grid : {small_or_large(Grid{48, 50}, Grid{1024, 1024}),
                           small_or_large(Grid{16, 15, 14}, Grid{64, 60, 50})}) {
    const Matrix<double> h(device, kgs::laplacian({.grid = grid}), {.varying_diagonals = {0}});
    EXPECT_EQ(h.structure().constant_diagonals, h.structure().diagonals - 1);
    EXPECT_GE(h.product_bytes<Complex>(), 40 * h.rows());
    EXPECT_LE(h.product_bytes<Complex>(), 44 * h.rows());
  }
}

INSTANTIATE_CASES(Formats, Structure, both_devices);

TEST(FormatsNames, AreThoseOfTheCommandLine) {
  EXPECT_EQ(to_string(Format::automatic), "auto");
  EXPECT_EQ(to_string(Format::dia), "dia");
  EXPECT_EQ(to_string(Format::brcsd1), "brcsd1");
  EXPECT_EQ(to_string(Format::brcsd2), "brcsd2");
}

}  // namespace
}  // namespace slant::test
