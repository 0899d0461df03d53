#include "support.hpp"

namespace capi_test {
namespace {

class Solvers : public OnDevice {};
ON_BOTH_DEVICES(Solvers);

constexpr int64_t unknowns = 24;

/// Solves from a guess of zero for the x that `dense` takes to b, and checks it.
slant_solve_report expect_solves(slant_device* device, slant_solver* solver, const Dense& dense,
                                 slant_scalar scalar) {
  const Values exact = whole_numbers(unknowns, scalar, 9);
  Placed b(device, pack(product(dense, exact), scalar)), x(device, pack(Values(unknowns), scalar));
  slant_solve_report report{};
  EXPECT_OK(slant_solve(solver, scalar, unknowns, b.data(), x.data(), &report, sizeof report));
  EXPECT_EQ(report.reason, SLANT_STOP_CONVERGED);
  EXPECT_LE(report.relative_residual, is_single(scalar) ? 1e-5 : 1e-10);
  EXPECT_TRUE(near(unpack(x.bytes(), scalar), exact, is_single(scalar) ? 1e-3 : 1e-8));
  return report;
}

/// An operator's context: it applies another, until it has been called too often.
struct Forwarder {
  const slant_operator* target;
  int calls_left = 1000;

  static int apply(void* context, int64_t count, const void* x, void* y) {
    Forwarder& self = *static_cast<Forwarder*>(context);
    if (self.calls_left-- <= 0) return 42;
    return slant_operator_apply(self.target, SLANT_DOUBLE, count, x, y);
  }
};

TEST_P(Solvers, SolveInEveryTypeAfterAllThatTheyCameFromIsDestroyed) {
  for (const slant_scalar own : all_scalars) {
    for (const slant_scalar scalar : {own, complex_of(own)}) {
      const Dense dense = banded(unknowns, unknowns, own, 1, 16);
      Device short_lived = make_device(GetParam());
      Matrix a = make_matrix(short_lived, dense, own);
      short_lived.reset();
      Operator op, inverse;
      ASSERT_OK(slant_operator_create_matrix(a, SLANT_GENERAL, scalar, op.out()));
      ASSERT_OK(slant_operator_create_block_jacobi(a, unknowns, scalar, inverse.out()));
      a.reset();
      slant_solver_options options = solver_options();
      options.preconditioner = inverse;
      Solver plain, preconditioned;
      ASSERT_OK(slant_solver_create_gmres(op, nullptr, plain.out()));
      ASSERT_OK(slant_solver_create_tgmres(op, &options, preconditioned.out()));
      op.reset();
      inverse.reset();
      EXPECT_GT(expect_solves(device, plain, dense, scalar).iterations, 3);
      EXPECT_EQ(expect_solves(device, preconditioned, dense, scalar).iterations, 1);
    }
  }
}

TEST_P(Solvers, FollowAShiftedMatrixThroughUpdates) {
  constexpr slant_scalar scalar = SLANT_COMPLEX_DOUBLE;
  Dense h = banded(unknowns, unknowns, SLANT_DOUBLE, 1, 4);
  const Dense transposed = applied(SLANT_OP_TRANSPOSE, h);
  for (int i = 0; i < unknowns; ++i) h[i] = combined(1, h[i], 1, transposed[i]);
  const Matrix matrix = make_matrix(device, h, SLANT_DOUBLE);
  Operator shifted;
  ASSERT_OK(slant_operator_create_shifted(slant_real(2), slant_complex(0, 0.125), matrix,
                                          SLANT_HERMITIAN, scalar, shifted.out()));
  slant_solver_options options = solver_options();
  Solver solver;
  options.preconditioner_kind = SLANT_PRECONDITIONER_NONE;
  options.history = 9;
  EXPECT_INVALID(slant_solver_create_tgmres(shifted, &options, solver.out()), "history");
  options.history = 1;
  ASSERT_OK(slant_solver_create_tgmres(shifted, &options, solver.out()));

  for (const int order : {0, 1, 1, 0}) {
    if (order == 0) {
      ASSERT_OK(slant_solver_reset(solver));
    }
    Values diagonal;
    Dense system;
    for (int i = 0; i < unknowns; ++i) {
      diagonal.push_back(h[i][i] += 1);
      system.push_back(combined({0, 0.125}, h[i], 0, h[i]));
      system[i][i] += 2;
    }
    ASSERT_OK(slant_matrix_update_diagonal(matrix, unknowns, pack(diagonal, SLANT_DOUBLE).data(),
                                           SLANT_DOUBLE, SLANT_ON_HOST));
    const slant_solve_report report = expect_solves(device, solver, system, scalar);
    EXPECT_EQ(report.extrapolation_order, order);
    EXPECT_TRUE(report.short_recurrence);
  }
}

TEST_P(Solvers, CallTheCallersOperatorsAndSurviveTheirFailure) {
  const Dense dense = banded(unknowns, unknowns, SLANT_DOUBLE, 1, 16);
  const Matrix a = make_matrix(device, dense, SLANT_DOUBLE);
  Operator op, inverse, own_op, own_inverse;
  ASSERT_OK(slant_operator_create_matrix(a, SLANT_GENERAL, SLANT_DOUBLE, op.out()));
  ASSERT_OK(slant_operator_create_block_jacobi(a, unknowns, SLANT_DOUBLE, inverse.out()));
  Forwarder to_op{op}, to_inverse{inverse};
  ASSERT_OK(slant_operator_create_callback(device, unknowns, SLANT_DOUBLE, Forwarder::apply, &to_op,
                                           own_op.out()));
  ASSERT_OK(slant_operator_create_callback(device, unknowns, SLANT_DOUBLE, Forwarder::apply,
                                           &to_inverse, own_inverse.out()));
  slant_solver_options options = solver_options();
  options.preconditioner = own_inverse;
  for (const auto create : {slant_solver_create_gmres, slant_solver_create_tgmres}) {
    Solver solver;
    ASSERT_OK(create(own_op, &options, solver.out()));
    for (Forwarder* failing : {&to_op, &to_inverse}) {
      Placed b(device, pack(Values(unknowns, 1), SLANT_DOUBLE)), x(device, b.bytes());
      failing->calls_left = 0;
      EXPECT_STATUS(slant_solve(solver, SLANT_DOUBLE, unknowns, b.data(), x.data(), nullptr, 0),
                    SLANT_ERROR_CALLBACK, "returned 42");
      failing->calls_left = 1000;
    }
    EXPECT_EQ(expect_solves(device, solver, dense, SLANT_DOUBLE).iterations, 1);

    const Dense other = banded(unknowns, unknowns, SLANT_DOUBLE, 2, 12);
    Operator swapped;
    ASSERT_OK(slant_operator_create_matrix(make_matrix(device, other, SLANT_DOUBLE), SLANT_GENERAL,
                                           SLANT_DOUBLE, swapped.out()));
    ASSERT_OK(slant_solver_set_operator(solver, swapped));
    expect_solves(device, solver, other, SLANT_DOUBLE);
  }
}

TEST_P(Solvers, FailByStatusWhereThereIsNoReportToTellOfIt) {
  Operator op;
  ASSERT_OK(slant_operator_create_matrix(
      make_matrix(device, banded(unknowns, unknowns, SLANT_DOUBLE, 1, 16), SLANT_DOUBLE),
      SLANT_GENERAL, SLANT_DOUBLE, op.out()));
  for (const auto create : {slant_solver_create_gmres, slant_solver_create_tgmres}) {
    slant_solver_options options = solver_options();
    Values best;
    const auto solve = [&](double value) {
      Solver solver;
      Placed b(device, pack(Values(unknowns, value), SLANT_DOUBLE));
      Placed x(device, pack(Values(unknowns), SLANT_DOUBLE));
      EXPECT_OK(create(op, &options, solver.out()));
      const slant_status status =
          slant_solve(solver, SLANT_DOUBLE, unknowns, b.data(), x.data(), nullptr, 0);
      best = unpack(x.bytes(), SLANT_DOUBLE);
      return status;
    };
    EXPECT_OK(solve(1));
    const Values converged = best;
    EXPECT_STATUS(solve(NAN), SLANT_ERROR_NUMERICAL, "not_finite");
    options.max_iterations = 4;
    EXPECT_STATUS(solve(1), SLANT_ERROR_NUMERICAL, "(iteration_limit) after 4 iterations");
    EXPECT_TRUE(near(best, converged, 0.01));
    options.progress = [](void*, int, double) { return 1; };
    EXPECT_STATUS(solve(1), SLANT_ERROR_NUMERICAL, "cancelled");
  }
}

TEST_P(Solvers, KeepToTheStructsOfAnEarlierHeader) {
  const Dense dense = banded(unknowns, unknowns, SLANT_DOUBLE, 1, 16);
  Operator op;
  ASSERT_OK(slant_operator_create_matrix(make_matrix(device, dense, SLANT_DOUBLE), SLANT_GENERAL,
                                         SLANT_DOUBLE, op.out()));
  slant_solver_options options{};
  ASSERT_OK(slant_solver_options_init(&options, offsetof(slant_solver_options, method)));
  EXPECT_EQ(options.method, 0);
  Solver solver;
  ASSERT_OK(slant_solver_create_tgmres(op, &options, solver.out()));
  Placed b(device, pack(Values(unknowns, 1), SLANT_DOUBLE)), x(device, b.bytes());
  slant_solve_report report{};
  EXPECT_OK(slant_solve(solver, SLANT_DOUBLE, unknowns, b.data(), x.data(), &report,
                        offsetof(slant_solve_report, method)));
  EXPECT_EQ(std::pair(report.reason, report.method), std::pair(+SLANT_STOP_CONVERGED, 0));
}

TEST_P(Solvers, SayWhyTheyStopped) {
  Operator op;
  ASSERT_OK(slant_operator_create_matrix(
      make_matrix(device, banded(unknowns, unknowns, SLANT_DOUBLE, 1, 16), SLANT_DOUBLE),
      SLANT_GENERAL, SLANT_DOUBLE, op.out()));
  slant_solver_options options = solver_options();
  slant_solve_report report{};
  const auto solve = [&](double value) {
    Solver solver;
    Placed b(device, pack(Values(unknowns, value), SLANT_DOUBLE));
    Placed x(device, pack(Values(unknowns), SLANT_DOUBLE));
    EXPECT_OK(slant_solver_create_gmres(op, &options, solver.out()));
    return slant_solve(solver, SLANT_DOUBLE, unknowns, b.data(), x.data(), &report, sizeof report);
  };
  EXPECT_OK(solve(NAN));
  EXPECT_EQ(report.reason, SLANT_STOP_NOT_FINITE);
  options.tolerance = 1e-2;
  EXPECT_OK(solve(1));
  EXPECT_TRUE(report.reason == SLANT_STOP_CONVERGED && report.relative_residual > 1e-5);
  options.tolerance = 0;
  options.max_iterations = 4;
  EXPECT_OK(solve(1));
  EXPECT_EQ(std::pair(report.reason, report.iterations), std::pair(+SLANT_STOP_ITERATION_LIMIT, 4));

  double estimate = 0;
  options.progress_context = &estimate;
  options.progress = [](void* context, int iteration, double residual) {
    *static_cast<double*>(context) = residual;
    return iteration == 2 ? 1 : 0;
  };
  EXPECT_OK(solve(1));
  EXPECT_EQ(std::pair(report.reason, report.iterations), std::pair(+SLANT_STOP_CANCELLED, 2));
  EXPECT_NEAR(estimate, report.relative_residual, 1e-12);

  options.progress = [](void*, int, double) -> int { throw 1; };
  EXPECT_STATUS(solve(1), SLANT_ERROR_INTERNAL, "exception");
}

}  // namespace
}  // namespace capi_test
