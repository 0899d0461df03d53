#include <gtest/gtest.h>

#include <cmath>

#include "kgs/baseline.hpp"
#include "kgs/difference.hpp"
#include "kgs/laplacian.hpp"
#include "slant/gmres.hpp"

namespace slant::bench {
namespace {

class Baseline : public testing::Test {
protected:
  void SetUp() override {  // NOLINT(readability-identifier-naming)
    if (!has_peer(device)) GTEST_SKIP() << "no GPU, and " << missing_peer_note;
  }

  const Device device = Device::best();
  kgs::Options options{
      .grid = {13, 11}, .dt = 0.4, .tolerance = 1e-13, .coefficients = {0.7, 1.3, 0.9, 1.1}};
};

TEST_F(Baseline, AgreesWithSlantInEveryConfiguration) {
  kgs::Simulation simulation(device, options);
  for (int step = 0; step < 3; ++step) simulation.step();

  const std::size_t count = peer_configurations<double>(narrow_laplacian(device, options)).size();
  for (std::size_t run = 0; run < 2 * count; ++run) {
    const BaselinePlan plan{.configuration = run / 2, .complex_values = run % 2 == 1};
    std::vector<Trial> trials;
    BaselineKgs baseline(device, options, plan, trials);
    SCOPED_TRACE(baseline.configuration());
    baseline.step();
    baseline.step();
    EXPECT_GT(field_difference(device, baseline.snapshot(), simulation.snapshot()), 1e-2);
    baseline.step();
    EXPECT_LT(field_difference(device, baseline.snapshot(), simulation.snapshot()), 1e-11);
  }
}

// A baseline that wasted iterations would flatter slant.
TEST_F(Baseline, GmresRestartsAndTakesNoMoreIterationsThanSlants) {
  options.grid = {24, 19};
  const Csr<Complex> csr = shifted(Complex(1), Complex(0, -4), narrow_laplacian(device, options));
  const Vector<Complex> b(device, kgs::initial_fields(options).psi);
  Vector<Complex> expected(device, b.size());
  const Matrix<Complex> matrix(device, csr.view());
  const SolveReport report = Gmres<Complex>(matrix, {.tolerance = 1e-8}).solve(b, expected);
  ASSERT_TRUE(report.converged());
  ASSERT_GT(report.iterations, BaselineGmres<Complex>::restart);

  Vector<Complex> x(device, b.size());
  const auto product = peer_configurations<Complex>(csr).front().prepare(csr, b.data(), x.data());
  const auto a = [&](const Complex* from, Complex* to) { product->multiply(from, to); };
  const auto blas = peer_blas(device);
  BaselineGmres<Complex> gmres(device, *blas, b.size());
  EXPECT_NEAR(gmres.solve(a, b.data(), x.data(), 1e-8, 1000), report.iterations, 1);
  EXPECT_LT(field_difference(device, {.psi = x}, {.psi = expected}), 1e-6);
  EXPECT_EQ(gmres.solve(a, b.data(), x.data(), 1e-8, 1000), 0);
  EXPECT_THROW(gmres.solve(a, b.data(), x.data(), 0, 30), NumericalError);
}

TEST(FieldDifference, SeesEachFieldAndANaN) {
  const Device cpu = Device::cpu();
  const std::vector<Complex> psi{{3, 0}, {0, 4}};
  const std::vector<Complex> other_psi{{3, 0}, {0, 4.5}};
  const std::vector<double> real{3, 4};
  const std::vector<double> other{3, 5};
  const std::vector<double> broken{3, std::nan("")};
  const kgs::Snapshot reference{0, psi, real, real};
  EXPECT_EQ(field_difference(cpu, reference, reference), 0);
  EXPECT_DOUBLE_EQ(field_difference(cpu, {0, other_psi, real, real}, reference), 0.1);
  EXPECT_DOUBLE_EQ(field_difference(cpu, {0, psi, other, real}, reference), 0.2);
  EXPECT_DOUBLE_EQ(field_difference(cpu, {0, psi, real, other}, reference), 0.2);
  EXPECT_TRUE(std::isinf(field_difference(cpu, {0, psi, real, broken}, reference)));
}

}  // namespace
}  // namespace slant::bench
