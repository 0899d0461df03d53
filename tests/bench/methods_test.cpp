#include <gtest/gtest.h>

#include <set>

#include "methods/crank_nicolson.hpp"
#include "methods/iterations.hpp"
#include "peers/petsc_program.hpp"

namespace slant::bench {
namespace {

/// The sum of |psi|² after the packets have had time to reach the walls, over that at the start.
template <Scalar Entry>
double mass_left() {
  CrankNicolson<Entry> loop(Device::cpu(), {.grid = {40, 36}, .dt = 0.5});
  const auto mass = [&] { return std::norm(norm<Complex>(Device::cpu(), loop.host_psi().view())); };
  const double first = mass();
  for (int step = 0; step < 20; ++step) EXPECT_LE(loop.step().psi.residual, 1e-10);
  return mass() / first;
}

TEST(CrankNicolson, LosesMassOnlyToTheLayer) {
  EXPECT_NEAR(mass_left<double>(), 1, 1e-8);
  EXPECT_LT(mass_left<Complex>(), 0.95);
}

TEST(DiffusionMatrix, IsDefiniteAndHasConstantDiagonalsOnlyIfAsked) {
  for (const bool variable : {false, true}) {
    const Csr<double> csr = diffusion_matrix(300, variable);
    const std::set<double> values(csr.values.data(), csr.values.data() + csr.nnz());
    EXPECT_EQ(values == std::set({-1.0, 6.0}), !variable);
    const Matrix<double> a(Device::cpu(), csr.view());
    EXPECT_TRUE(LinearOperator<double>(a).properties().definite);
  }
}

// PETSc's symmetric storage reads one triangle, and so here holds another matrix.
TEST(Iterations, RefuseAConfigurationThatEndsElsewhere) {
  const Device cpu = Device::cpu({.threads = 1});
  if (const char* note = why_no_petsc(cpu)) GTEST_SKIP() << note;
  const Csr<double> a = diffusion_matrix(300, true);
  for (Index row = 0; row < a.rows(); ++row) a.values.data()[a.row_offsets()[row + 1] - 1] *= 1.1;
  Row row;
  compare_iterations(cpu, {.smoke = true}, a, Method::gmres, row);
  EXPECT_TRUE(row.verified) << row.note;
  ASSERT_GT(row.peer_trials.size(), 1);
  for (const Trial& trial : row.peer_trials) {
    EXPECT_EQ(trial.failure.empty(), !trial.configuration.ends_with("sbaij"))
        << trial.configuration;
  }
}

}  // namespace
}  // namespace slant::bench
