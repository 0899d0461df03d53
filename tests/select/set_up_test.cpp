// Set-up's kernels, around the sizes at which they change their way of working.
#include "core/device_state.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

std::vector<Index> offsets_from(Index first, Index count, Index step = 1) {
  std::vector<Index> offsets(count);
  for (Index k = 0; k < count; ++k) offsets[k] = first + k * step;
  return offsets;
}

class Building : public DeviceTest<> {
protected:
  Matrix<double> make(const Csr& csr, const MatrixOptions& options = {}) const {
    return {device, narrow<double>(csr), options};
  }

  void expect_kept(const Matrix<double>& a, const Csr& csr) const {
    EXPECT_TRUE(same(widen(a.to_csr()), canonical(real64.matrix(csr))));
  }
};

TEST_P(Building, DiagonalsAreListedWhetherOrNotTheFirstReadHoldsThem) {
  for (const Index count : {1014, 1015, 1016}) {
    const Csr csr = banded(2, 3 * count, offsets_from(-1, count, 3));
    const Matrix<double> a = make(csr, {.format = Format::brcsd1});
    EXPECT_EQ(a.structure().diagonals, count);
    expect_kept(a, csr);
  }
}

TEST_P(Building, DiagonalsAreFoundAroundTheEndsOfTheWordsThatABlockGathers) {
  std::vector<Index> offsets = offsets_from(-8241, 5, 24);
  for (const Index offset : offsets_from(8143, 5, 24)) offsets.push_back(offset);
  const Csr csr = banded(8400, 8400, offsets);
  const Matrix<double> a = make(csr, {.format = Format::brcsd2});
  EXPECT_EQ(a.structure().diagonals, 10);
  expect_kept(a, csr);
}

TEST_P(Building, LongRowsAreCheckedAtEveryEntry) {
  for (const Index length : {64, 65, 130}) {
    const Csr band = banded(40, 200, offsets_from(0, length));
    for (const Index place : {Index{1}, Index{32}, length - 1}) {
      SCOPED_TRACE(testing::Message() << "entry " << place << " of " << length);
      const Index entry = band.row_offsets[33] + place;
      Csr csr = band;
      csr.columns[entry] = 200;
      EXPECT_REFUSED(make(csr), "columns[" + std::to_string(entry) + "]");
      csr.columns[entry] = csr.columns[entry - 1];
      expect_kept(make(csr, {.format = Format::dia}), csr);
    }
    Csr moved = band;
    ++moved.columns[band.row_offsets[34] - 1];
    EXPECT_EQ(make(moved, {.format = Format::dia}).structure().diagonals, length + 1);

    const std::vector<double> diagonal(40, 1.0);
    make(band).update_diagonal(diagonal);
    --moved.columns[band.row_offsets[35]];
    EXPECT_REFUSED(make(moved).update_diagonal(diagonal), "35");
  }
}

// Every third tile has a gap of its own, so shapes meet in their hash table.
TEST_P(Building, TilesThatDifferInOneEntryKeepTheirOwnShapes) {
  const auto has_entry = [](Index row) { return row / 128 % 3 != 0 || row % 128 != row / 128; };
  const Csr csr = from_diagonals(8192, 8200, {{0}, {5, true, has_entry}});
  for (const Format format : {Format::dia, Format::brcsd2})
    expect_kept(make(csr, {.format = format}), csr);
}

TEST_P(Building, ManyTilesGetTheirRecordsFromAKernel) {
  const auto in_odd_tiles = [](Index row) { return row / 128 % 2 == 1 && row < 30'000; };
  const Csr csr = from_diagonals(66'000, 66'000, {{-40'000}, {0, false, in_odd_tiles}, {50'000}});
  for (const Format format : {Format::dia, Format::brcsd1, Format::brcsd2})
    expect_kept(make(csr, {.format = format}), csr);
}

TEST_P(Building, ConstantsAreFoundWithAndWithoutAFirstGlance) {
  Csr csr = real64.matrix(from_diagonals(8000, 8002, {{0}, {1, true}, {2, true}}));
  csr.values.back() += 1;
  for (const double wait_seconds : {0.0, 1.0}) {
    device.state().machine.wait_seconds = wait_seconds;
    const Matrix<double> a = make(csr, {.format = Format::dia});
    EXPECT_EQ(a.structure().constant_diagonals, 1);
    expect_kept(a, csr);
  }
}

INSTANTIATE_CASES(Formats, Building, both_devices);

}  // namespace
}  // namespace slant::test
