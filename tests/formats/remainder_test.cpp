// A diagonal format with its stray entries in a side store.
#include "formats/format_cases.hpp"
#include "support/scattered.hpp"
#include "support/tracking_allocator.hpp"

namespace slant::test {
namespace {

constexpr Product scaled_and_shifted{{1.5, -0.5}, {-0.5, 2}, 1, 1};

Csr constant_and_stored_band(Index size) {
  return from_diagonals(size, size, {{-7, true}, {0}, {1}});
}

Csr stray_points(Index size) {
  return scattered(size, size, [](Index row) { return row % 23 == 0 ? 1 + row % 4 : 0; });
}

std::vector<FormatCase> remainder_cases() {
  std::vector<FormatCase> cases = format_cases({all_types.begin(), all_types.end()});
  std::erase_if(cases, [](const FormatCase& c) {
    return c.format != forced_formats[c.position % all_types.size() % forced_formats.size()];
  });
  return cases;
}

class Remainder : public FormatTest {
protected:
  std::unique_ptr<AnyMatrix> make_split(const Csr& csr) const {
    return make(csr, {.remainder = true});
  }

  void expect_right(const Csr& csr) const {
    const auto a = make_split(csr);
    EXPECT_EQ(a->format(), GetParam().format);
    expect_holds(*a, csr);
    EXPECT_TRUE(multiplies_like(*a, csr, scaled_and_shifted));
  }
};

TEST_P(Remainder, StrayPoints) {
  expect_right(sum_of(constant_and_stored_band(700), stray_points(700)));
}

TEST_P(Remainder, DenseRowsAndADenseColumn) {
  const Index size = kind() == DeviceKind::cuda ? 2000 : 5000;
  const Csr arrow = scattered(
      size, size, [=](Index row) { return row == 3 || row == size - 1 ? size : 1; },
      [=](Index row) { return row == 3 || row == size - 1 ? size : 1; });
  expect_right(sum_of(constant_and_stored_band(size), arrow));
}

TEST_P(Remainder, EitherPartMayBeEmpty) {
  for (const Csr& csr :
       {constant_and_stored_band(300), stray_points(300), banded(0, 4, {}), banded(4, 4, {})}) {
    expect_right(csr);
  }
}

TEST_P(Remainder, UpdatesReachBothParts) {
  Csr csr = scrambled(sum_of(constant_and_stored_band(500), stray_points(500)));
  const auto a = make_split(csr);
  csr.values = combine(-2, csr.values);
  EXPECT_FALSE(a->update_values(csr.values, true).replanned);
  expect_holds(*a, csr);

  csr.values = Random(3).values(std::ssize(csr.values));
  a->update_values(csr.values, false);
  expect_holds(*a, csr);

  const Values diagonal = Random(4).values(500);
  a->update_diagonal(diagonal, true);
  csr = canonical(csr);
  for_each_entry(csr, [&](Index row, Index column, Complex& value) {
    if (row == column) value = diagonal[row];
  });
  expect_holds(*a, csr);
}

// Three entries are too few for a diagonal of their own.
TEST_P(Remainder, MainDiagonalMayLieInIt) {
  Csr csr = banded(200, 3, {-150, 0});
  const auto a = make_split(csr);
  const Values diagonal{1, 2, 3};
  a->update_diagonal(diagonal, true);
  std::ranges::copy(diagonal, csr.values.begin());
  expect_holds(*a, csr);
}

INSTANTIATE_CASES(Formats, Remainder, remainder_cases());

class RemainderMemory : public DeviceTest<> {};

TEST_P(RemainderMemory, GrowsWithTheStraysAloneAndUpdatesAskForNone) {
  constexpr Index size = 3000;
  const Csr band = banded(size, size, {-7, -1, 0, 1, 7});
  const CsrMatrix<double> csr = narrow<double>(sum_of(band, stray_points(size)));
  const Index band_bytes =
      Matrix<double>(device, narrow<double>(band), {.format = Format::dia}).storage_bytes();

  const auto allocator = std::make_shared<TrackingAllocator>(device);
  const Device tracked = make_device(kind(), allocator);
  Matrix<double> a(tracked, csr, {.format = Format::dia, .remainder = true});
  EXPECT_TRUE(a.selection().remainder);
  EXPECT_EQ(allocator->live_bytes, static_cast<std::size_t>(a.storage_bytes()));
  EXPECT_LE(a.storage_bytes(), band_bytes + 32 * (a.nnz() - std::ssize(band.values)));

  const Vector<double> values(tracked, csr.values), x(tracked, size, 1.0);
  Vector<double> y(tracked, size);
  const int requests = allocator->requests;
  a.update_values(values);
  a.update_diagonal(x);
  a.multiply(x, y);
  EXPECT_EQ(allocator->requests, requests);
}

INSTANTIATE_CASES(Formats, RemainderMemory, both_devices);

}  // namespace
}  // namespace slant::test
