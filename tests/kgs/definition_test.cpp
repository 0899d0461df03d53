// Grids, operators and initial fields against their definitions. None needs a device.
#include <algorithm>
#include <cmath>
#include <numbers>

#include "slant/error.hpp"
#include "support/checks.hpp"
#include "support/plain_kgs.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

using kgs::Boundary;
using kgs::Problem;
using Grid = std::vector<Index>;

void expect_axis(const kgs::Axis& axis, const kgs::Axis& expected) {
  EXPECT_EQ(axis.points, expected.points);
  EXPECT_NEAR(axis.first, expected.first, 1e-12);
  EXPECT_NEAR(axis.spacing, expected.spacing, 1e-12);
}

TEST(KgsDefinition, AxesFollowTheBoundary) {
  const std::vector<kgs::Axis> periodic = kgs::axes({.grid = {10, 40}});
  ASSERT_EQ(periodic.size(), 2U);
  expect_axis(periodic[0], {10, -10, 2});
  expect_axis(periodic[1], {40, -10, 0.5});

  const std::vector<kgs::Axis> walls =
      kgs::axes({.grid = {9, 19, 39}, .boundary = Boundary::dirichlet});
  ASSERT_EQ(walls.size(), 3U);
  expect_axis(walls[0], {9, -8, 2});
  expect_axis(walls[2], {39, -9.5, 0.5});
}

TEST(KgsDefinition, EachProblemHasItsBox) {
  const auto first_axis = [](Problem problem, const Grid& grid) {
    return kgs::axes({.problem = problem, .grid = grid}).at(0);
  };
  expect_axis(first_axis(Problem::plane, {10, 10}), {10, 0, std::numbers::pi / 5});
  expect_axis(first_axis(Problem::soliton, {10, 10}), {10, -32, 6.4});
  expect_axis(first_axis(Problem::cnoidal, {10, 10}), {10, 0, 2.5870798931101});
  expect_axis(first_axis(Problem::cnoidal, {10, 10, 10}), {10, 0, 3.0442848497470});
}

TEST(KgsDefinition, LaplacianIsTheSumOfTheAxesStencils) {
  for (const Grid& grid :
       {Grid{5}, Grid{17}, Grid{5, 5}, Grid{9, 18}, Grid{5, 5, 5}, Grid{6, 8, 7}}) {
    for (const Boundary boundary : {Boundary::periodic, Boundary::dirichlet}) {
      for (int order = 2; order <= kgs::max_order; order += 2) {
        if (boundary == Boundary::periodic && order >= std::ranges::min(grid)) break;
        SCOPED_TRACE(testing::PrintToString(grid) + ", order " + std::to_string(order));
        const kgs::Options options{.grid = grid, .boundary = boundary, .order = order};
        const Csr actual = canonical(widen(kgs::laplacian(options)));
        const Csr expected = plain_laplacian(options);
        ASSERT_EQ(actual.row_offsets, expected.row_offsets);
        EXPECT_EQ(actual.columns, expected.columns);
        EXPECT_LE(max_difference(actual.values, expected.values), 1e-14);
      }
    }
  }
}

TEST(KgsDefinition, CollisionStartsFromTwoGaussians) {
  for (const Grid& grid : {Grid{17, 12}, Grid{9, 12, 11}}) {
    const kgs::Options options{.grid = grid, .boundary = Boundary::dirichlet};
    Values psi, phi;
    for (const std::vector<double>& x : grid_points(options)) {
      constexpr std::array r{2.5, 0.75, 0.25};
      Complex left = std::polar(2.0, x[0]), right = std::polar(1.6, -x[0]);
      for (std::size_t axis = 0; axis < x.size(); ++axis) {
        left *= std::exp(-std::pow(x[axis] + r[axis], 2) / 2);
        right *= std::exp(-std::pow(x[axis] - r[axis], 2) / 2);
      }
      psi.push_back(left + right);
      phi.emplace_back(std::norm(left + right) / 2);
    }
    const kgs::Fields fields = kgs::initial_fields(options);
    EXPECT_LE(max_difference(fields.psi, psi), 1e-14);
    EXPECT_LE(max_difference(widen(fields.phi), phi), 1e-14);
    EXPECT_TRUE(same(widen(fields.phi_t), Values(psi.size())));
  }
}

TEST(KgsDefinition, SolitonStartsFromItsFormula) {
  const kgs::Options options{.problem = Problem::soliton, .grid = {64, 5}};
  const double v = 0.5, q = 1 - v * v;
  Values psi, phi, phi_t;
  for (const std::vector<double>& x : grid_points(options)) {
    const double z = x[0] / (2 * std::sqrt(q)), s = std::pow(std::cosh(z), -2);
    psi.push_back(std::polar(3 * s / std::sqrt(8 * q), v * x[0]));
    phi.emplace_back(3 * s / (4 * q));
    phi_t.push_back(phi.back() * std::tanh(z) * v / std::sqrt(q));
  }
  const kgs::Fields fields = kgs::initial_fields(options);
  EXPECT_LE(max_difference(fields.psi, psi), 1e-14);
  EXPECT_LE(max_difference(widen(fields.phi), phi), 1e-14);
  EXPECT_LE(max_difference(widen(fields.phi_t), phi_t), 1e-14);
}

/// Every entry point must refuse the same options.
void expect_refused(const kgs::Options& options, const std::string& word) {
  SCOPED_TRACE(word);
  EXPECT_REFUSED(kgs::Simulation(Device::cpu(), options), word);
  EXPECT_REFUSED(kgs::axes(options), word);
  EXPECT_REFUSED(kgs::initial_fields(options), word);
  EXPECT_REFUSED(kgs::laplacian(options), word);
  EXPECT_REFUSED(kgs::required_bytes(options), word);
}

TEST(KgsRefusal, BadGrids) {
  expect_refused({.grid = {}}, "2 or 3");
  expect_refused({.grid = {8, 8, 8, 8}}, "2 or 3");
  expect_refused({.grid = {8, 4}}, "4");
  expect_refused({.grid = {-16, -16, 8}}, "-16");
}

TEST(KgsRefusal, BadNumbers) {
  expect_refused({.order = 3}, "3");
  expect_refused({.dt = 0}, "dt");
  expect_refused({.dt = nan}, "nan");
  expect_refused({.dt = infinity}, "inf");
  expect_refused({.tolerance = -0.5}, "-0.5");
  expect_refused({.tolerance = nan}, "tolerance");
  expect_refused({.max_iterations = -7}, "-7");
  expect_refused({.coefficients = {.g = nan}}, "nan");
  expect_refused({.coefficients = {.c = infinity}}, "inf");
}

// NOLINTBEGIN(*EnumCastOutOfRange): as a caller in another language could pass them
TEST(KgsRefusal, NumbersThatNameNoEnumerator) {
  expect_refused({.problem = static_cast<Problem>(9)}, "problem");
  expect_refused({.boundary = static_cast<Boundary>(-1)}, "boundary");
  expect_refused({.solver = static_cast<kgs::Solver>(2)}, "solver");
}
// NOLINTEND(*EnumCastOutOfRange)

TEST(KgsRefusal, GridPastTheLimitStillHasASize) {
  const auto bytes = static_cast<double>(kgs::required_bytes({.grid = {2048, 2048, 2048}}));
  EXPECT_NEAR(bytes / 0x1p33, 340, 20);
}

TEST(KgsRefusal, ExactProblemsWithWalls) {
  for (const Problem problem : {Problem::plane, Problem::soliton, Problem::cnoidal}) {
    expect_refused({.problem = problem, .boundary = Boundary::dirichlet}, "periodic");
  }
}

TEST(KgsRefusal, CoefficientsThatHaveNoExactSolution) {
  expect_refused({.problem = Problem::plane, .coefficients = {.m = 0}}, "plane");
  expect_refused({.problem = Problem::soliton, .coefficients = {.a = 1}}, "soliton");
  expect_refused({.problem = Problem::cnoidal, .coefficients = {.g = 0}}, "cnoidal");
  expect_refused({.problem = Problem::cnoidal, .coefficients = {.a = -0.5}}, "cnoidal");
  expect_refused({.problem = Problem::cnoidal, .coefficients = {.c = 0.01}}, "cnoidal");
}

}  // namespace
}  // namespace slant::test
