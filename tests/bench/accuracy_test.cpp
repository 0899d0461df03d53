#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "accuracy/reference.hpp"
#include "accuracy/runs.hpp"
#include "accuracy/search.hpp"

namespace slant::bench::accuracy {
namespace {

Solution sampled(const Axes& axes, const std::function<std::complex<double>(const Point&)>& psi,
                 const std::function<double(const Point&)>& phi) {
  Solution solution{axes};
  for (const Point& x : points_of(axes)) {
    solution.psi.push_back(psi(x));
    solution.phi.push_back(phi(x));
  }
  return solution;
}

TEST(RelativeError, IsTheWorstOfBothNormsAndBothFields) {
  const Axes line{{4, 0, 1}};
  const Solution peaked{line, {1, 0, 0, 0}, {2, 2, 2, 2}};
  EXPECT_EQ(relative_error(peaked, peaked), 0);
  EXPECT_DOUBLE_EQ(relative_error({line, {1.25, 0.25, 0.25, 0.25}, peaked.phi}, peaked), 0.5);
  const Solution spiked{line, peaked.psi, {2, 2, 2, 2.5}};
  EXPECT_DOUBLE_EQ(relative_error(spiked, peaked), 0.25);
  EXPECT_EQ(relative_error(spiked, peaked, [](const Point& x) { return x[0] < 3; }), 0);
  EXPECT_TRUE(std::isinf(relative_error({line, peaked.psi, {2, std::nan(""), 2, 2}}, peaked)));
}

TEST(Interpolate, IsExactForTheModesOfOddAndEvenGrids) {
  const auto waves = [](const Axes& axes) {
    return sampled(
        axes, [](const Point& x) { return std::polar(1.0, 3 * x[0] - 2 * x[1] + x[2]); },
        [](const Point& x) { return std::cos(x[0]) + std::sin(3 * x[1] - 2 * x[2]); });
  };
  constexpr double period = 2 * std::numbers::pi;
  const Axes from{{8, -1, period / 8}, {7, 0, period / 7}, {6, 0, period / 6}};
  const Axes to{{5, 0.3, 2}, {14, 0, period / 14}, {3, -9, 0.1}};
  EXPECT_LT(relative_error(interpolate(waves(from), to), waves(to)), 1e-13);
}

class SplitStepPeer : public testing::Test {
protected:
  void SetUp() override {  // NOLINT(readability-identifier-naming)
    if (!has_split_step()) GTEST_SKIP() << missing_split_step_note;
  }

  static Solution solve(const Problem& problem, Method method, const Pick& pick, int threads = 1) {
    const PeriodicProblem form = periodic_form(problem, method, pick);
    const double dt = problem.horizon / static_cast<double>(pick.steps);
    const auto solver = make_split_step(form, {dt, pick.time_order, threads, threads > 1});
    solver->run(1);  // A run must not depend on the last.
    solver->run(pick.steps);
    return solver->solution();
  }

  const Device cpu = Device::cpu({.threads = 1});
};

TEST_F(SplitStepPeer, HasItsOrdersOnTheSoliton) {
  const Problem soliton = problem_named("soliton");
  constexpr double q = 0.75;
  const auto shape = [](const Point& x) {
    return 3 / std::pow(std::cosh((x[0] - 2) / (2 * std::sqrt(q))), 2);
  };
  const Solution exact = sampled(
      kgs::axes(options_on(soliton, {384})),
      [&](const Point& x) {
        return std::polar(shape(x) / std::sqrt(8 * q), x[0] / 2 + 2 * (q + 0.0625) / q);
      },
      [&](const Point& x) { return shape(x) / (4 * q); });
  for (const auto& [order, steps] : {std::pair<int, Index>(2, 40), {4, 80}, {6, 12}}) {
    const double gain =
        relative_error(solve(soliton, Method::split_step, {{384}, order, steps}), exact) /
        relative_error(solve(soliton, Method::split_step, {{384}, order, 2 * steps}), exact);
    EXPECT_GT(std::log2(gain), order - 0.2) << order;
  }
  EXPECT_LT(relative_error(solve(soliton, Method::split_step, {{384}, 6, 100}), exact), 1e-11);
}

TEST_F(SplitStepPeer, FollowsThePlaneWaveIn3dInEitherLayout) {
  const Problem plane = problem_named("plane");
  const Solution exact = sampled(
      kgs::axes(options_on(plane, {5, 8, 6})),
      [](const Point& x) {
        return std::polar(0.5, x[0] + 2 * x[1] - x[2] - 11 + 0.3 * std::sin(4.0));
      },
      [](const Point& /*x*/) { return 0.25 + 0.3 * std::cos(4.0); });
  for (const int threads : {1, 2}) {
    EXPECT_LT(relative_error(solve(plane, Method::split_step, {{5, 8, 6}, 6, 20}, threads), exact),
              1e-10);
  }
}

TEST_F(SplitStepPeer, AgreesWithSlantOnABarrier) {
  Problem barrier = problem_named("barrier");
  const Solution ours = slant_run(cpu, barrier, {{512}, 4, 200, 16, 1e-9})().solution;
  EXPECT_LT(relative_error(ours, solve(barrier, Method::split_step, {{512}, 4, 1000})), 1e-3);
  barrier.potential = nullptr;
  EXPECT_GT(relative_error(ours, solve(barrier, Method::split_step, {{512}, 4, 50})), 0.3);
}

TEST_F(SplitStepPeer, MirrorsAndPenaltiesBothGiveTheMaskedTriangle) {
  Problem triangle = problem_named("triangle");
  triangle.horizon = 3;
  triangle.reference = {{128, 128}, 4, 20};
  triangle.check = {{96, 96}, 4, 15};
  const Reference reference(cpu, triangle, Method::split_step);
  EXPECT_GT(reference.own_error(), 0);
  EXPECT_LT(reference.own_error(), 5e-3);
  EXPECT_LT(reference.error_of(slant_run(cpu, triangle, {{79, 79}, 4, 20, 8, 1e-6})().solution),
            2e-2);
  Pick walls{.grid = {80, 80}, .time_order = 2, .steps = 300, .penetration = 0.5, .inset = 0.5};
  EXPECT_LT(reference.error_of(solve(triangle, Method::penalty, walls)), 0.2);
  walls.penetration = 100;
  EXPECT_GT(reference.error_of(solve(triangle, Method::penalty, walls)), 0.5);
}

TEST_F(SplitStepPeer, CanBeReplacedAsTheReference) {
  Problem collision = problem_named("collision");
  collision.horizon = 1;
  collision.reference = {{128}, 6, 16};
  collision.check = {{96}, 6, 12};
  const Reference ours(cpu, collision, Method::slant);
  EXPECT_LT(ours.own_error(), 1e-7);
  EXPECT_LT(ours.error_of(solve(collision, Method::split_step, collision.reference)), 1e-8);
}

// An error and a cost in closed form, whose best settings can be found by trying them all.
TEST(AccuracySearch, ComesNearTheBestFromEitherSide) {
  const auto model = [](const Pick& pick) {
    const auto points = static_cast<double>(pick.grid[0]);
    const auto steps = static_cast<double>(pick.steps);
    if (pick.grid[0] <= pick.order) return Attempt{std::numeric_limits<double>::infinity()};
    return Attempt{
        std::pow(30 / points, pick.order) + std::pow(8 / steps, pick.time_order) +
            steps * pick.tolerance,
        points * (pick.order + 10) * steps * (2 * pick.time_order - 3) * -std::log(pick.tolerance)};
  };
  constexpr double target = 1e-6;
  double least = std::numeric_limits<double>::infinity();
  for (Index points = 60; points < 120; points += 2) {
    for (Index steps = 70; steps < 130; steps += 2) {
      for (const int order : {12, 14, 16}) {
        const Attempt each = model({{points}, 6, steps, order, 1e-9});
        if (each.error <= target) least = std::min(least, each.seconds);
      }
    }
  }
  for (const Pick& start : {Pick{{60}, 4, 200, 10, 1e-6}, {{1000}, 2, 20000, 6, 1e-13}}) {
    const Attempt found = model(search_from(start, {Method::slant, target, false, 60, model}));
    EXPECT_LE(found.error, target);
    EXPECT_LT(found.seconds, 1.25 * least);
  }
}

TEST(AccuracySearch, TunesThePenaltysWallsAlone) {
  const auto model = [](const Pick& pick) {
    return Attempt{0.01 + std::hypot(pick.penetration - 0.6, pick.inset - 0.35), 1};
  };
  const Pick start{.grid = {64, 64}, .time_order = 2, .steps = 100, .penetration = 1};
  const Pick found = search_from(start, {Method::penalty, 1e-4, true, 60, model});
  EXPECT_LT(model(found).error, 0.02);
  EXPECT_EQ(found.grid, start.grid);
  EXPECT_EQ(found.steps, start.steps);
}

}  // namespace
}  // namespace slant::bench::accuracy
