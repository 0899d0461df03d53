// A solve that fails says why, and ends with the best x.
#include "solve/systems.hpp"

namespace slant::test {
namespace {

class Causes : public DeviceTest<> {
protected:
  const Index side = small_or_large(8, 40);
  const Csr rough = diffusion({side, side}, 2);
  const Values noise = real64.vector(Random(1).values(rough.rows));

  Solution solve(SolverSetup setup, const Values& b, const Values& guess = {},
                 Types types = real64) const {
    if (setup.kind == Kind::none) setup.kind = Kind::automatic;
    setup.max_iterations = std::min(setup.max_iterations, small_or_large(250, 10000));
    return AnySolver(device, types, Method::automatic, setup).solve(b, guess);
  }
};

TEST_P(Causes, NoneIfItConverges) {
  const Solution solution = solve({.h = rough}, noise);
  EXPECT_TRUE(solution.converged());
  EXPECT_EQ(solution.cause, "");
}

TEST_P(Causes, EmptyRow) {
  const Solution solution = solve({.h = without_unknown(rough, 7)}, noise);
  EXPECT_FALSE(solution.converged());
  EXPECT_TRUE(mentions(solution.cause, {"no solution", "row 7 ", "empty"}));
  EXPECT_LT(solution.preconditioner, Kind::ilu);
}

TEST_P(Causes, StructuralRank) {
  Csr a = rough;
  // Two rows that hold only one column.
  for_each_entry(a, [&](Index row, Index column, Complex& value) {
    if ((row == 0 || row == 2) && column != 1) value = 0;
  });
  const Solution solution = solve({.h = a}, noise);
  EXPECT_EQ(solution.reason, StopReason::stagnated);
  EXPECT_TRUE(mentions(solution.cause, {"structural rank is " + std::to_string(a.rows - 1)}));
}

TEST_P(Causes, EmptyColumn) {
  Csr a = rough;
  for_each_entry(a, [](Index, Index column, Complex& value) { value *= column == 9 ? 0 : 1; });
  EXPECT_TRUE(mentions(solve({.h = a}, noise).cause, {"singular", "column 9 "}));
}

TEST_P(Causes, NeumannProblemWithAMeanGetsLeastSquares) {
  const Csr a = without_walls(rough);
  const Values consistent = product(a, noise);
  const Values b = combine(1, consistent, 0.5, Values(a.rows, 1));
  for (const Kind kind : {Kind::automatic, Kind::amg}) {
    const Solution solution = solve({.h = a, .kind = kind}, b);
    EXPECT_EQ(solution.reason, StopReason::stagnated) << to_string(kind);
    EXPECT_TRUE(mentions(solution.cause, {"no solution", "Subtract b's mean"}));
    const double least = 0.5 * static_cast<double>(side) / norm(b);
    EXPECT_NEAR(solution.relative_residual / least, 1, 1e-6) << to_string(kind);
    EXPECT_LE(norm(solution.x), 1e4 * norm(noise)) << to_string(kind);
  }
}

TEST_P(Causes, ToleranceBelowRoundingMakesNoFactors) {
  for (const double decades : {0.0, 3.2}) {
    const Solution solution =
        solve({.h = diffusion({side, side}, decades), .tolerance = 1e-9}, noise, {}, real32);
    EXPECT_EQ(solution.reason, StopReason::stagnated) << decades;
    EXPECT_TRUE(mentions(solution.cause, {"rounding"})) << decades;
    EXPECT_LT(solution.preconditioner, Kind::ilu) << decades;
    for (const Attempt& attempt : solution.attempts) EXPECT_LT(attempt.preconditioner, Kind::ilu);
  }
}

TEST_P(Causes, NumbersThatAreNotFinite) {
  Values bad = noise;
  bad[3] = nan;
  EXPECT_TRUE(mentions(solve({.h = rough}, bad).cause, {"b has a NaN"}));
  EXPECT_TRUE(mentions(solve({.h = rough}, noise, bad).cause, {"the guess has a NaN"}));
  const Csr broken = with_diagonal(rough, [](Index row) { return row == 5 ? nan : 0; });
  EXPECT_TRUE(mentions(solve({.h = broken}, noise).cause, {"row 5, column 5", "not finite"}));
}

TEST_P(Causes, IterationLimit) {
  const Solution solution = solve({.h = upside_down(rough), .max_iterations = 3}, noise);
  EXPECT_TRUE(mentions(solution.cause, {"limit of 3 iterations"}));
}

INSTANTIATE_CASES(Solve, Causes, both_devices);

}  // namespace
}  // namespace slant::test
