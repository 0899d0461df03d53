// The simulator's counts for set-up, and for a transpose.
#include <numeric>
#include <optional>

#include "core/counted.hpp"
#include "support/checks.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

/// On a square grid with edges. The first `constant` diagonals have one value each.
Csr five_point(Index side, int constant) {
  const auto has_left = [=](Index row) { return row % side != 0; };
  const auto has_right = [=](Index row) { return row % side != side - 1; };
  return real64.matrix(from_diagonals(side * side, side * side,
                                      {{-side, constant > 0},
                                       {-1, constant > 1, has_left},
                                       {0, constant > 4},
                                       {1, constant > 2, has_right},
                                       {side, constant > 3}}));
}

double per_entry(std::uint64_t count, Index entries) {
  return static_cast<double>(count) / static_cast<double>(entries);
}

/// Rows of `length(row)` entries in random columns.
Csr random_columns(Index rows, Index cols, const std::function<Index(Index row)>& length) {
  Random random(1);
  Csr csr{rows, cols};
  for (Index row = 0; row < rows; ++row) {
    const Index count = length(row);
    for (Index k = 0, share = cols / count; k < count; ++k)
      csr.columns.push_back(static_cast<std::int32_t>(k * share + random.between(0, share - 1)));
    csr.row_offsets.push_back(std::ssize(csr.columns));
  }
  csr.values = random.values(std::ssize(csr.columns));
  return real64.matrix(csr);
}

class SetUpCost : public Counted {
protected:
  simulator::Counters cost_of_building(const Csr& csr, const MatrixOptions& options) const {
    const EventStream<double> on_device(device, narrow<double>(csr));
    return cost_of([&] { Matrix<double>(device, on_device.view(), options); });
  }
};

// It is just large enough for candidates to be timed.
TEST_P(SetUpCost, AStencilGetsItsDiagonalFormatInAFewPasses) {
  for (const int constant : {0, 4, 5}) {
    SCOPED_TRACE(testing::Message() << constant << " constant diagonals");
    const Csr csr = five_point(165, constant);
    const EventStream<double> on_device(device, narrow<double>(csr));
    std::optional<Matrix<double>> built;
    const simulator::Counters cost = cost_of([&] { built.emplace(device, on_device.view()); });
    if (!built) FAIL();
    EXPECT_LE(per_entry(cost.warp_instructions, built->nnz()), 6);
    EXPECT_LE(cost.host_waits, 8U);
    EXPECT_LE(cost.launches, 30U);
    EXPECT_LT(per_entry(cost.contended_atomics, built->nnz()), 0.01);
    EXPECT_LT(per_entry(cost.busiest_address, built->nnz()), 0.001);
    EXPECT_LT(per_entry(cost.bytes_to_host, built->nnz()), 1);
    EXPECT_EQ(built->format(), Format::dia);
    for (const Candidate& candidate : built->selection().candidates)
      EXPECT_FALSE(candidate.seconds);
    EXPECT_TRUE(same(widen(built->to_csr()), csr));
  }
}

TEST_P(SetUpCost, TheHostMovesOnlyAFewBytesForEachTile) {
  constexpr Index tiles = 800;
  constexpr std::uint64_t fixed_bytes = 6000;
  const Csr csr = banded(128 * tiles, 1'100'000, {0, 1, 900'000});
  EXPECT_LE(cost_of_building(csr, {.format = Format::dia}).bytes_to_host, 4 * tiles + fixed_bytes);
  const simulator::Counters chosen = cost_of_building(csr, {});
  EXPECT_LE(chosen.bytes_to_device, 12 * tiles + fixed_bytes);
  EXPECT_LE(chosen.host_waits, 7U);

  const auto in_odd_tiles = [](Index row) { return row / 128 % 2 == 1; };
  const Csr a_piece_a_tile =
      from_diagonals(128 * tiles, 129 * tiles,
                     {{0, false, in_odd_tiles}, {1}, {2, false, std::not_fn(in_odd_tiles)}});
  EXPECT_LE(cost_of_building(a_piece_a_tile, {}).bytes_to_device, 12 * tiles + fixed_bytes);
}

TEST_P(SetUpCost, TheHostReadsOnlyASmallSampleOfAScatteredMatrix) {
  const Csr csr = random_columns(20'000, 4'000'000, [](Index) { return 8; });
  const simulator::Counters cost = cost_of_building(csr, {.allow_timing = false});
  EXPECT_LE(cost.bytes_to_host, 16U * 34'000);
  EXPECT_LE(cost.host_waits, 6U);

  const simulator::Counters sell = cost_of_building(csr, {.format = Format::sell});
  EXPECT_LE(sell.bytes_to_host + sell.bytes_to_device, 5000U);
}

TEST_P(SetUpCost, FullBlocksAreNotTimedAgainstOtherFormats) {
  const Matrix<double> a(device, narrow<double>(block_banded(7000, 7000, 7, {-300, 0, 300})));
  EXPECT_EQ(a.format(), Format::indexbdia);
  EXPECT_EQ(a.selection().confidence, 1);
}

TEST_P(SetUpCost, NoLaneWalksALongRowAlone) {
  constexpr Index longest = 6400;
  const Csr csr = random_columns(300, 100'000, [](Index row) { return row == 7 ? longest : 2; });
  EXPECT_LE(cost_of_building(csr, {}).longest_warp, 4U * longest);
}

TEST_P(SetUpCost, ATransposeOfShortColumnsNeedsNoSort) {
  std::vector<Index> many(27);
  std::iota(many.begin(), many.end(), -13);
  for (const Csr& csr : {five_point(100, 0), banded(2000, 2000, many)}) {
    const EventStream<double> a(device, narrow<double>(csr));
    const simulator::Counters cost = cost_of([&] { transpose(a); });
    EXPECT_LE(per_entry(cost.warp_instructions, a.nnz()), 12);
    EXPECT_LE(cost.host_waits, 1U);
  }
}

TEST_P(SetUpCost, ATransposeIsTheSameAroundTheLongestColumnThatIsRanked) {
  for (const Index length : {63, 64, 65, 300}) {
    Csr csr{length, 700};
    for (int row = 0; row < length; ++row) {
      csr.columns.insert(csr.columns.end(), {3, 4 + row, 699 - row % 2});
      csr.row_offsets.push_back(std::ssize(csr.columns));
    }
    csr.values = Random(1).values(std::ssize(csr.columns));
    const CsrMatrix<double> a = narrow<double>(real64.matrix(csr));
    const auto transposed_on = [&](const Device& where) {
      return widen(transpose(EventStream<double>(where, a)).to_csr());
    };
    EXPECT_TRUE(same(transposed_on(device), transposed_on(Device::cpu()))) << length;
  }
}

INSTANTIATE_CASES(Simulated, SetUpCost, only_gpu);

}  // namespace
}  // namespace slant::test
