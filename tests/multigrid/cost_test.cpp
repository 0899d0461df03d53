// What multigrid costs a GPU, as the simulator counts it.
#include "core/counted.hpp"
#include "multigrid/problems.hpp"
#include "slant/multigrid.hpp"

namespace slant::test {
namespace {

class MultigridCost : public Counted {};

TEST_P(MultigridCost, ACycleNeitherWaitsNorAllocates) {
  const Matrix<double> a(device, Transport{.side = 48, .peclet = 10}.assemble());
  const LinearOperator<double> m = amg(a);
  const Vector<double> r(device, a.rows(), 1.0);
  Vector<double> z(device, a.rows());
  const simulator::Counters cost = cost_of([&] { m.apply(r, z); });
  EXPECT_GT(cost.launches, 20U);
  EXPECT_EQ(cost.host_waits, 0U);
  EXPECT_EQ(cost.allocations, 0U);
  EXPECT_EQ(cost.bytes_to_host + cost.bytes_to_device, 0U);
}

TEST_P(MultigridCost, ARefreshTakesAThirdOfTheLaunchesAndWaits) {
  const CsrMatrix<double> csr = Transport{.side = 48, .decades = 2}.assemble();
  Matrix<double> a(device, csr);
  const Vector<double> r(device, a.rows(), 1.0);
  Vector<double> z(device, a.rows());
  LinearOperator<double> m = a;
  const simulator::Counters set_up = cost_of([&] { m = amg(a); });
  a.update_values(csr.values);
  const simulator::Counters refresh = cost_of([&] { m.apply(r, z); });
  const simulator::Counters cycle = cost_of([&] { m.apply(r, z); });
  EXPECT_LE(3 * refresh.host_waits, set_up.host_waits);
  EXPECT_LE(3 * (refresh.launches - cycle.launches), set_up.launches);
}

// Beside the coarsest level it reads only totals, and the formats' summaries.
TEST_P(MultigridCost, SetUpLeavesTheMatricesOnTheDevice) {
  const auto bytes_to_host = [&](Index side) {
    const Matrix<double> a(device, Transport{.side = side, .decades = 2}.assemble());
    return cost_of([&] { amg(a); }).bytes_to_host;
  };
  const std::uint64_t few = bytes_to_host(64), many = bytes_to_host(128);
  EXPECT_LT(few, 80000U);
  EXPECT_LT(many, few + std::uint64_t{2} * (128 * 128 - 64 * 64));  // A row has 64 bytes.
}

INSTANTIATE_CASES(Simulated, MultigridCost, only_gpu);

}  // namespace
}  // namespace slant::test
