// What a preconditioned step costs a GPU, as the simulator counts it.
#include "core/counted.hpp"
#include "kgs/runs.hpp"

namespace slant::test {
namespace {

class CorrectionCost : public Counted {
protected:
  struct Step {
    kgs::StepReport report;
    simulator::Counters cost;
  };

  Step eighth_step(kgs::Preconditioner preconditioner) const {
    kgs::Simulation simulation =
        run(device, {.grid = {16, 32}, .order = 2, .dt = 0.3, .preconditioner = preconditioner}, 7);
    device.synchronize();
    simulator::reset_counters();
    const kgs::StepReport report = simulation.step();
    return {report, simulator::counters()};
  }
};

TEST_P(CorrectionCost, TransformsAreQueuedWithOneWaitASolve) {
  const auto [report, cost] = eighth_step(kgs::Preconditioner::fft);
  ASSERT_GE(report.psi.iterations, 5);
  EXPECT_LE(cost.host_waits, 3U) << "one a solve, and one for a count that rose";
  EXPECT_LE(cost.launches, 3U * (report.psi.iterations + report.phi.iterations) + 13);
  EXPECT_EQ(cost.allocations, 0U);
}

TEST_P(CorrectionCost, APolynomialIsOneLaunchAndOneWait) {
  const auto [report, cost] = eighth_step(kgs::Preconditioner::chebyshev);
  const Index polynomials = report.psi.iterations + report.phi.iterations;
  const Index products = report.polynomial_products_psi + report.polynomial_products_phi;
  ASSERT_GE(products, 4 * polynomials);
  EXPECT_EQ(cost.host_waits, polynomials + 2);
  EXPECT_LE(cost.launches, 2U * polynomials + 10);
  EXPECT_EQ(cost.allocations, 0U);
}

INSTANTIATE_CASES(Simulated, CorrectionCost, only_gpu);

}  // namespace
}  // namespace slant::test
