#include <gtest/gtest.h>

#include <numeric>

#include "matrices/rearranged.hpp"
#include "methods/residual.hpp"
#include "peers/peer.hpp"
#include "solve/baseline.hpp"
#include "solve/comparison.hpp"
#include "solve/slant_contender.hpp"

namespace slant::bench {
namespace {

std::vector<double> times(const Csr<double>& a, const double* x) {
  std::vector<double> y(a.rows());
  for (Index row = 0; row < a.rows(); ++row) y[row] = plain_row_product(a, row, x);
  return y;
}

double largest_skew(const Csr<double>& a) {
  const Csr<double> mirror = transposed(a);
  EXPECT_TRUE(std::equal(a.columns(), a.columns() + a.nnz(), mirror.columns()));
  double skew = 0;
  for (Index k = 0; k < a.nnz(); ++k) {
    skew = std::max(skew, std::abs(a.values.data()[k] - mirror.values.data()[k]));
  }
  return skew;
}

LinearSystem small_system(const CsrMatrix<double>& a, bool definite) {
  LinearSystem system{narrowed(a), problems::right_side(a.rows)};
  system.a.symmetric = definite;
  return system;
}

TEST(SolveProblems, DiffusionIsRoughAndAnisotropic) {
  constexpr Index side = 100;
  const Csr<double> a = narrowed(problems::rough_diffusion(side * side));
  EXPECT_EQ(largest_skew(a), 0);
  std::vector<double> along;
  std::vector<double> across;
  for (Index row = 0; row < a.rows(); ++row) {
    for (int entry = a.row_offsets()[row]; entry < a.row_offsets()[row + 1]; ++entry) {
      const Index offset = a.columns()[entry] - row;
      if (offset > 0) (offset == 1 ? along : across).push_back(-a.values.data()[entry]);
    }
  }
  std::ranges::sort(along);
  std::ranges::sort(across);
  EXPECT_NEAR(along[along.size() / 2] / across[across.size() / 2], 10, 1);
  EXPECT_GT(across.back() / across.front(), 1e6);
}

TEST(SolveProblems, ConvectionOutweighsDiffusionInTheEddy) {
  const Csr<double> a = narrowed(problems::eddy(400));
  EXPECT_GT(largest_skew(a), 10);
  EXPECT_EQ(
      std::count_if(a.values.data(), a.values.data() + a.nnz(), [](double v) { return v > 0; }),
      a.rows());
}

TEST(SolveProblems, OnlyTheClampResistsRigidMotions) {
  const problems::Elasticity cube(300);
  const Csr<double> a = narrowed(cube.assemble());
  EXPECT_EQ(largest_skew(a), 0);
  const std::vector<double> motions = cube.rigid_motions();
  ASSERT_EQ(std::ssize(motions), 6 * a.rows());
  for (Index motion = 0; motion < 6; ++motion) {
    const std::vector<double> forces = times(a, motions.data() + motion * a.rows());
    std::array<double, 2> beside_clamp_or_not{};
    for (Index row = 0; row < a.rows(); ++row) {
      beside_clamp_or_not.at(cube.place(row / 3)[0] == 1 ? 0 : 1) += std::abs(forces[row]);
    }
    EXPECT_GT(beside_clamp_or_not[0], 1) << motion;
    EXPECT_LT(beside_clamp_or_not[1], 1e-11) << motion;
  }
}

// Trilinear elements hold a uniform strain exactly. For E = 1 and nu = 0.3, a stretch has the
// modulus lambda + 2 mu = 35/26, and a shear mu = 10/26.
TEST(SolveProblems, UniformStrainsHaveTheirExactEnergy) {
  const problems::Elasticity cube(300);
  const Csr<double> a = narrowed(cube.assemble());
  for (const auto& [axis, modulus] : {std::pair{0, 35.0 / 26}, std::pair{1, 10.0 / 26}}) {
    std::vector<double> u(a.rows());
    for (Index node = 0; node < cube.nodes(); ++node) {
      u[3 * node + axis] = static_cast<double>(cube.place(node)[0]);
    }
    const double energy = std::inner_product(u.begin(), u.end(), times(a, u.data()).begin(), 0.0);
    EXPECT_NEAR(energy, modulus * std::pow(cube.cells_per_side(), 3), 1e-10);
  }
}

TEST(SolveProblems, StepsDriftSlowlyButFar) {
  const problems::DriftingDiffusion drift(1600);
  const Csr<double> first = narrowed(drift.assemble());
  const auto largest_change = [&](int step) {
    const Csr<double> a = copy_to(Device::cpu(), first);
    drift.set_values(step, std::span(a.values.data(), a.nnz()));
    EXPECT_EQ(largest_skew(a), 0);
    EXPECT_NEAR(times(a, std::vector<double>(1600, 1).data())[820], 1, 1e-10);
    double ratio = 0;
    for (Index k = 0; k < a.nnz(); ++k) {
      ratio = std::max(ratio, a.values.data()[k] / first.values.data()[k]);
    }
    return ratio;
  };
  EXPECT_LT(largest_change(1), 1.2);
  EXPECT_GT(largest_change(problems::DriftingDiffusion::steps - 1), 50);
}

// On several levels, where a weak baseline would flatter slant.
TEST(SolveBaseline, ConvergesAsMultigridShould) {
  const Device cpu = Device::cpu({.threads = 1});
  if (!has_peer(cpu)) GTEST_SKIP() << missing_peer_note;
  const auto iterations = [&](LinearSystem system) {
    const std::unique_ptr<Contender> baseline = make_vendor_contender(cpu, system);
    return run_checked(system, *baseline, baseline->configurations().size() - 1).cost.iterations;
  };
  EXPECT_LE(iterations(small_system(problems::poisson(6400, 2), true)), 11);
  EXPECT_LE(iterations(small_system(problems::rough_diffusion(6400), true)), 24);
  EXPECT_LE(iterations(small_system(problems::eddy(6400), false)), 24);
  const problems::Elasticity cube(3000);
  LinearSystem elastic = small_system(cube.assemble(), true);
  elastic.a.block_size = 3;
  elastic.near_null = cube.rigid_motions();
  EXPECT_LE(iterations(std::move(elastic)), 20);
}

/// Its first configuration takes no time and is wrong. Any other is slant.
class Hasty final : public Contender {
public:
  Hasty(const LinearSystem& system, std::vector<std::string> names)
      : honest_(Device::cpu(), system, PreconditionerKind::automatic), names_(std::move(names)) {}

  std::vector<std::string> configurations() const override { return names_; }

  SolveCost solve(std::size_t configuration, int step) override {
    wrong_ = configuration == 0;
    const SolveCost cost = honest_.solve(0, step);
    return wrong_ ? SolveCost{} : cost;
  }

  Array<double> solution() const override {
    Array<double> x = honest_.solution();
    if (wrong_) x.data()[0] += 1e-6;
    return x;
  }

private:
  SlantContender honest_;
  std::vector<std::string> names_;
  bool wrong_ = false;
};

TEST(CompareSolvers, NeverTakesAWrongPeer) {
  LinearSystem system = small_system(problems::poisson(100, 2), true);
  const auto against = [&](const std::vector<std::string>& names) {
    Row row;
    compare_solvers(
        Device::cpu(), {.smoke = true}, system, PreconditionerKind::automatic,
        [&] { return std::make_unique<Hasty>(system, names); }, row);
    return row;
  };
  const Row mixed = against({"hasty", "honest"});
  EXPECT_TRUE(mixed.verified) << mixed.note;
  EXPECT_EQ(mixed.peer, "honest");

  const Row failed = against({"hasty"});
  EXPECT_FALSE(failed.verified);
  EXPECT_TRUE(failed.timing && !failed.peer_timing);
  EXPECT_TRUE(failed.note.starts_with("the peer failed: hasty left a residual")) << failed.note;
}

}  // namespace
}  // namespace slant::bench
