// The one-call solve, and what a solver says of a climb.
#include "support.hpp"

namespace capi_test {
namespace {

class Climbs : public OnDevice {
protected:
  static constexpr int count = 60;

  void SetUp() override {
    OnDevice::SetUp();
    options.progress_context = this;
    options.setup_progress = [](void* context, slant_preconditioner_kind kind, double share) {
      auto& test = *static_cast<Climbs*>(context);
      test.setups.emplace_back(kind, share);
      return test.answer;
    };
  }

  void make_operator() {
    ASSERT_OK(slant_operator_create_matrix(make_matrix(device, dense, SLANT_DOUBLE), SLANT_GENERAL,
                                           SLANT_DOUBLE, op.out()));
  }

  slant_status solve(slant_solve_report* place) {
    make_operator();
    Placed b(device, pack(right_side, SLANT_DOUBLE)), x(device, pack(Values(count), SLANT_DOUBLE));
    const slant_status status = slant_solve_once(op, &options, SLANT_DOUBLE, count, b.data(),
                                                 x.data(), place, sizeof *place);
    solution = unpack(x.bytes(), SLANT_DOUBLE);
    return status;
  }

  /// Restarted GMRES gains nothing on a rotation of the unknowns.
  static Dense rotation() {
    Dense a(count, Values(count));
    for (int i = 0; i < count; ++i) a[i][(i + 1) % count] = 1;
    return a;
  }

  Dense dense = rotation();
  Values right_side = dense[0];
  Values solution;
  Operator op;
  slant_solver_options options = solver_options();
  slant_solve_report report{};
  std::vector<std::pair<slant_preconditioner_kind, double>> setups;
  int answer = 0;
};

ON_BOTH_DEVICES(Climbs);

TEST_P(Climbs, EndInASolutionAndAreListed) {
  ASSERT_OK(solve(&report));
  EXPECT_EQ(report.reason, SLANT_STOP_CONVERGED);
  EXPECT_TRUE(near(product(dense, solution), right_side, 1e-10));
  EXPECT_STREQ(report.cause, "");
  ASSERT_GT(report.attempt_count, 0);
  const slant_attempt& left = report.attempts[report.attempt_count - 1];
  EXPECT_EQ(left.preconditioner, SLANT_PRECONDITIONER_NONE);
  EXPECT_EQ(left.method, SLANT_METHOD_GMRES);
  EXPECT_LT(left.iteration, report.iterations);
  EXPECT_DOUBLE_EQ(left.relative_residual, 1);
  EXPECT_EQ(left.started, 1);
  EXPECT_STRNE(left.outcome, "");
  ASSERT_FALSE(setups.empty());
  EXPECT_EQ(setups.front().second, 0);
  EXPECT_EQ(setups.back(), std::pair(report.preconditioner, 1.0));
}

TEST_P(Climbs, StopAtTheStrongest) {
  options.strongest = SLANT_PRECONDITIONER_JACOBI;
  ASSERT_OK(solve(&report));
  EXPECT_EQ(report.reason, SLANT_STOP_STAGNATED);
  EXPECT_TRUE(setups.empty());
  options.strongest = SLANT_METHOD_CG;
  EXPECT_INVALID(solve(&report), "strongest");
}

TEST_P(Climbs, ThatFailGiveTheCause) {
  dense[1] = Values(count);
  ASSERT_OK(solve(&report));
  EXPECT_NE(report.reason, SLANT_STOP_CONVERGED);
  EXPECT_NE(std::string(report.cause).find("row 1"), std::string::npos) << report.cause;
  EXPECT_STATUS(solve(nullptr), SLANT_ERROR_NUMERICAL, report.cause);
}

TEST_P(Climbs, AreCancelledInASetUp) {
  answer = 1;
  ASSERT_OK(solve(&report));
  EXPECT_EQ(report.reason, SLANT_STOP_CANCELLED);
  options.preconditioner_kind = SLANT_PRECONDITIONER_LU;
  Solver solver;
  EXPECT_STATUS(slant_solver_create_tgmres(op, &options, solver.out()), SLANT_ERROR_NUMERICAL, "");
}

TEST_P(Climbs, TakeTheOptionsOfMultigrid) {
  dense = banded(count, count, SLANT_DOUBLE, 1, 16);
  options.preconditioner_kind = SLANT_PRECONDITIONER_AMG;
  options.block_size = 7;
  EXPECT_INVALID(solve(&report), "does not divide");
  options.block_size = 2;
  options.near_null_vectors = 1;
  EXPECT_INVALID(solve(&report), "near_null is NULL");
  std::vector<double> constant(count, 1);
  options.near_null = constant.data();
  EXPECT_OK(solve(nullptr));
  constant.back() = 1e200;
  EXPECT_INVALID(solve(&report), "near_null has a value");
}

}  // namespace
}  // namespace capi_test
