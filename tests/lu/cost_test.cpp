// What an application costs a GPU, as the simulator counts it.
#include "core/counted.hpp"
#include "core/cuda_objects.hpp"
#include "lu/matrices.hpp"

namespace slant::test {
namespace {

class FactorCost : public Counted {
protected:
  void expect_launches(const Csr& a, std::uint64_t launches) const {
    const LinearOperator<double> p = lu(real_matrix(device, a));
    const Vector<double> r(device, a.rows, 1.0);
    Vector<double> z(device, a.rows);
    const simulator::Counters cost = cost_of([&] { p.apply(r, z); });
    EXPECT_EQ(cost.launches, launches);
    EXPECT_EQ(cost.host_waits, 0U);
    EXPECT_EQ(cost.allocations, 0U);
  }
};

TEST_P(FactorCost, AChainOfNarrowLevelsIsOneLaunch) {
  expect_launches(separate_blocks(2, 100), 2);
}

// Of the three levels of each factor, the first has no entries, and so is narrow.
TEST_P(FactorCost, AWideLevelHasALaunchOfItsOwn) {
  expect_launches(separate_blocks(4500, 3), 6);
}

TEST_P(FactorCost, ACaptureIsRefused) {
  const CallersStream stream;
  const Device own = Device::cuda({.stream = stream});
  const LinearOperator<double> p = lu(real_matrix(own, poisson({5, 5})));
  const Vector<double> r(own, 25, 1.0);
  Vector<double> z(own, 25);
  const CallersGraph graph(stream, [&] { EXPECT_REFUSED(p.apply(r, z), "LU factors", "captur"); });
  EXPECT_EQ(graph.nodes(), 0U);
}

INSTANTIATE_CASES(Simulated, FactorCost, only_gpu);

}  // namespace
}  // namespace slant::test
