#include <gtest/gtest.h>

#include <chrono>
#include <cmath>
#include <map>
#include <thread>

#include "arithmetic/heats.hpp"
#include "arithmetic/reference.hpp"
#include "arithmetic/summary.hpp"
#include "harness/caching_pool.hpp"
#include "matrices/generated.hpp"
#include "matrices/rearranged.hpp"

namespace slant::bench {
namespace {

Csr<double> small_csr(const std::vector<int>& offsets, const std::vector<int>& columns,
                      const std::vector<double>& values) {
  return download(Device::cpu(),
                  CsrView<double>{std::ssize(offsets) - 1, 2, offsets, columns, values});
}

/// [1 2; 0 3] and [-1 0; 4 0].
Problem<double> small_pair(Operation operation) {
  Problem<double> problem{operation};
  problem.operands.push_back(small_csr({0, 2, 3}, {0, 1, 1}, {1, 2, 3}));
  problem.operands.push_back(small_csr({0, 1, 2}, {0, 0}, {-1, 4}));
  return problem;
}

TEST(Reference, AcceptsTheSumAndNoPlantedMistake) {
  const Reference<double> sum(small_pair(Operation::add));
  const auto accepts = [&](const std::vector<int>& offsets, const std::vector<int>& columns,
                           const std::vector<double>& values) {
    return sum.matches(small_csr(offsets, columns, values));
  };
  EXPECT_TRUE(accepts({0, 2, 4}, {0, 1, 0, 1}, {1e-16, 2, 4, 3}));
  EXPECT_FALSE(accepts({0, 2, 4}, {0, 1, 1, 0}, {0, 2, 3, 4})) << "unsorted";
  EXPECT_FALSE(accepts({0, 1, 3}, {1, 0, 1}, {2, 4, 3})) << "the zero is dropped";
  EXPECT_FALSE(accepts({0, 2, 4}, {0, 1, 0, 1}, {0, 0, 0, 0}));
  EXPECT_FALSE(accepts({0, 2, 4}, {0, 1, 0, 1}, {0, 2, 4, 3 + 1e-9}));
  EXPECT_FALSE(accepts({0, 2, 4}, {0, 1, 0, 1}, {NAN, 2, 4, 3}));
  EXPECT_FALSE(accepts({0, 3, 4}, {0, 1, 0, 1}, {0, 2, 4, 3}));
  EXPECT_FALSE(accepts({1000, 1002, 1004}, {0, 1, 0, 1}, {0, 2, 4, 3}));
}

TEST(Reference, MultipliesFromTheRightAndChecksEveryTile) {
  Problem<double> problem = small_pair(Operation::multiply);
  problem.operands.insert(problem.operands.begin(), small_csr({0, 2}, {0, 1}, {1, 10}));
  const Reference<double> product(problem);
  EXPECT_EQ(product.workload().products, 3 + 2);
  EXPECT_EQ(product.workload().result_entries, 2 + 1);
  EXPECT_EQ(product.workload().bytes, 12 * (3 + 2 + 2 + 2 + 2 + 1) + 4 * (3 + 3 + 3 + 2 + 3 + 2));

  const Csr<double> tiles = tile(small_csr({0, 1}, {0}, {127}), 3);
  EXPECT_TRUE(product.matches(tiles, 3));
  EXPECT_FALSE(product.matches(tiles, 2));
  tiles.pattern->columns.data()[2] = 0;
  EXPECT_FALSE(product.matches(tiles, 3));
}

TEST(Heats, TheFastestRightEntrantWinsAndAHopelessOneRunsOnce) {
  std::map<std::string, int> runs;
  const auto entrant = [&](const char* library, const std::string& method, int milliseconds) {
    const Computation compute = [=, &runs]() -> Outcome {
      ++runs[method];
      std::this_thread::sleep_for(std::chrono::milliseconds(milliseconds));
      if (method == "broken") throw Error("no resources");
      return [=] { return small_csr({0, 1}, {0}, {method == "wrong" ? 0.0 : 1.0}); };
    };
    return Entrant{library, method, [compute] { return Computation(compute); }};
  };
  const Judge is_one = [](const Outcome& outcome) {
    return *std::get<Csr<double>>(outcome()).values.data() == 1;
  };

  std::vector<Trial> trials;
  const std::vector<Entrant> entrants{entrant("A", "wrong", 0), entrant("A", "slow", 300),
                                      entrant("B", "broken", 0), entrant("B", "fast", 1)};
  const Finalist winner = hold_heats(Device::cpu(), entrants, is_one, trials).value_or(Finalist{});
  EXPECT_EQ(winner.name, "B fast");
  EXPECT_EQ(runs["slow"], 1);
  ASSERT_EQ(winner.library_seconds.size(), 2);
  EXPECT_GE(winner.library_seconds[0].second, 0.3);
  ASSERT_EQ(trials.size(), 4);
  EXPECT_EQ(trials[0].failure, "wrong result");
  EXPECT_EQ(trials[2].failure, "no resources");
  EXPECT_FALSE(hold_heats(Device::cpu(), {entrants[0], entrants[2]}, is_one, trials));
}

TEST(CachingPool, RepeatedWorkTakesNoMoreMemory) {
  const Device source = Device::cpu();
  const Device pooled = Device::cpu({.allocator = std::make_shared<CachingPool>(source)});
  for (int round = 0; round < 3; ++round) {
    const Buffer first(pooled, 100);
    const Buffer second(pooled, 100);
    EXPECT_NE(first.data(), second.data());
  }
  EXPECT_EQ(source.memory_use().peak, 200);
  EXPECT_THROW(Buffer(pooled, std::size_t{1} << 60U), OutOfMemory);
  EXPECT_EQ(source.memory_use().current, 0) << "idle blocks are given up before failing";
}

TEST(PowerLawGraph, HasTheEntriesOfAUniformOneAndItsHubsInRowsAndColumns) {
  constexpr Index rows = 20'000;
  const Csr<double> a = random_matrix<double>(power_law_graph({.mean_degree = 8}), rows);
  EXPECT_EQ(a.nnz(), 8 * rows);
  const auto length = [](const Csr<double>& matrix, Index row) {
    return matrix.row_offsets()[row + 1] - matrix.row_offsets()[row];
  };
  Index hub = 0;
  for (Index row = 0; row < rows; ++row) hub = length(a, row) > length(a, hub) ? row : hub;
  EXPECT_GT(length(a, hub), 2000);
  EXPECT_GT(length(transposed(a), hub), 2000);
  EXPECT_LT(length(random_matrix<double>(power_law_graph({.hubs = 1}), rows), hub), 200);
}

TEST(Interpolation, TakesEachPointFromItsCoarseNeighbours) {
  const Csr<double> p = random_matrix<double>(interpolation(2), 9);
  EXPECT_EQ(p.cols(), 4);
  EXPECT_EQ(std::vector(p.columns(), p.columns() + p.nnz()),
            (std::vector{0, 0, 1, 1, 0, 2, 0, 1, 2, 3, 1, 3, 2, 2, 3, 3}));
}

TEST(ArithmeticSummary, GivesMeansOfVerifiedRowsAndTheCostOfSkew) {
  const auto row = [](const char* name, const char* group, double seconds, bool verified) {
    return Row{.suite = "add",
               .name = name,
               .group = group,
               .verified = verified,
               .timing = Timing{seconds},
               .peer_timing = Timing{8},
               .details = {{"ns_per_entry", seconds}}};
  };
  const std::vector<std::string> expected{"power-law: geometric mean 2.00x, over 1 of 2 cases",
                                          "random: geometric mean 8.00x, over 1 of 1 cases",
                                          "all: geometric mean 4.00x, over 2 of 3 cases",
                                          "hubs: 4.00x the cost per entry of uniform"};
  EXPECT_EQ(summarise_arithmetic({row(uniform_case, "random", 1, true),
                                  row("hubs", power_law_group, 4, true),
                                  row("wrong", power_law_group, 0.1, false)}),
            expected);
}

}  // namespace
}  // namespace slant::bench
