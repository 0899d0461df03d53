// IndexBDIA: any block size on any pattern, and the search for the best.
#include "formats/format_cases.hpp"

namespace slant::test {
namespace {

class Blocks : public FormatTest {};

TEST_P(Blocks, EverySizeHoldsFullAndHoledBlocks) {
  for (const Index size : {1, 2, 3, 4, 5, 6, 7, 8, 13, 16, 50, 1000}) {
    SCOPED_TRACE("size " + std::to_string(size));
    const Index true_size = size <= 16 ? size : 3;
    for (const Index hole_every : {0, 5}) {
      const Csr csr = block_banded(269, 301, true_size, {-9, 0, 1}, hole_every);
      expect_holds(*make(csr, {.block_size = size}), csr, {.x_shift = size % 2});
    }
  }
}

TEST_P(Blocks, EverySizeHoldsTilesFarFromTheEdges) {
  for (Index size = 2; size <= small_or_large(5, 17); ++size) {
    SCOPED_TRACE("size " + std::to_string(size));
    const Csr csr = block_banded(small_or_large(400, 2500), 2500, size, {-2, 0, 1}, size % 2 * 997);
    expect_holds(*make(csr, {.block_size = size}), csr, {});
  }
}

std::vector<FormatCase> block_cases() {
  auto cases = format_cases({all_types.begin(), all_types.end()});
  std::erase_if(cases, [](const FormatCase& c) { return c.format != Format::indexbdia; });
  return cases;
}

INSTANTIATE_CASES(Formats, Blocks, block_cases());

class BlockSearch : public DeviceTest<> {};

TEST_P(BlockSearch, FindsEverySizeThoughBlocksHaveHolesAndRowsAreLeftOver) {
  for (Index size = 2; size <= 16; ++size) {
    const Csr csr = block_banded(size * 40 + 1, size * 40 + 1, size, {-5, 0, 1}, 7);
    const Matrix<double> a(device, narrow<double>(csr), {.format = Format::indexbdia});
    EXPECT_EQ(a.selection().block_size, size);
  }
}

TEST_P(BlockSearch, FullBlocksCostTheirValuesAndLittleMore) {
  constexpr Index rows = 4096;
  const Csr csr = block_banded(rows, rows, 4, {-1, 0, 1});
  const Matrix<double> a(device, narrow<double>(csr), {.format = Format::indexbdia});
  EXPECT_LE(a.product_bytes(), (8 * 12 + 16 + 1) * rows);
  EXPECT_LE(a.storage_bytes(), 9 * a.nnz());
}

TEST_P(BlockSearch, BadSizesAreRefused) {
  const auto csr = narrow<double>(banded(4, 4, {0}));
  EXPECT_REFUSED(Matrix<double>(device, csr, {.block_size = -2}), "block_size", "-2");
  EXPECT_REFUSED(Matrix<double>(device, csr, {.block_size = Index{1} << 40}), "block_size");
}

INSTANTIATE_CASES(Formats, BlockSearch, both_devices);

}  // namespace
}  // namespace slant::test
