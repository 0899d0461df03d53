// Operators, workspaces, and what solvers refuse.
#include <cmath>
#include <stdexcept>

#include "support/checks.hpp"
#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {
namespace {

class SolverInterface : public DeviceTest<> {
protected:
  static constexpr Index size = 135;

  Matrix<double> make(const Csr& arrays) const { return {device, narrow<double>(arrays)}; }

  template <class Solver>
  void expect_solves(Solver& solver, const Csr& a) const {
    const Vector<double> b(device, a.rows, 1.0);
    Vector<double> x(device, a.rows);
    EXPECT_EQ(solver.solve(b, x).reason, StopReason::converged);
    EXPECT_LE(relative_residual(a, Values(a.rows, 1), widen(x.to_host())), 1.001e-10);
  }

  template <template <class> class Solver>
  void expect_bad_options_refused() const {
    const Matrix<double> a = make(csr);
    EXPECT_REFUSED(Solver<double>(a, {.restart = 0}), "restart", "0");
    EXPECT_REFUSED(Solver<double>(a, {.restart = max_restart + 1}), "restart", "1001");
    EXPECT_REFUSED(Solver<double>(a, {.tolerance = -0.25}), "tolerance", "-0.25");
    EXPECT_REFUSED(Solver<double>(a, {.tolerance = nan}), "tolerance", "nan");
    EXPECT_REFUSED(Solver<double>(a, {.max_iterations = -3}), "iterations", "-3");
    EXPECT_REFUSED(Solver<double>(a, {.preconditioner = make(hermitian(20, 40))}), "20", "135");
    if (kind() == DeviceKind::cuda) {
      const Matrix<double> on_cpu(Device::cpu(), narrow<double>(csr));
      EXPECT_REFUSED(Solver<double>(a, {.preconditioner = on_cpu}), "cpu", "cuda:0");
      EXPECT_REFUSED(Solver<double>(a, {.workspace = Workspace(Device::cpu())}), "cpu", "cuda:0");
      EXPECT_REFUSED(Solver<double>(a).set_operator(on_cpu), "cpu", "cuda:0");
    }
  }

  template <class Solver>
  void expect_bad_arguments_refused() const {
    Solver solver(make(csr));
    Vector<double> b(device, size, 1.0), x(device, size), other(device, 77);
    const Location elsewhere{DeviceKind::cuda, 5};
    EXPECT_REFUSED((void)solver.solve(other, x), "77", "135");
    EXPECT_REFUSED((void)solver.solve(b, other), "77", "135");
    EXPECT_REFUSED((void)solver.solve({elsewhere, b.data(), size}, x), "cuda:5");
    EXPECT_REFUSED((void)solver.solve(b, {elsewhere, x.data(), size}), "cuda:5");
    EXPECT_REFUSED(solver.set_operator(make(hermitian(20, 40))), "20", "135");
    expect_solves(solver, csr);
  }

  const Csr csr = real64.matrix(hermitian(size, 40));
};

TEST_P(SolverInterface, ShiftedOperatorAppliesItsDefinition) {
  const Values x = Random(1).values(size);
  const Vector<Complex> input(device, x);
  Vector<Complex> output(device, size, nan);
  // The second matrix has no main diagonal for the shift to join.
  for (const Csr& h : {csr, real64.matrix(banded(size, size, {-2, 100}))}) {
    LinearOperator<Complex>::shifted({2, -1}, {0.5, 3}, make(h)).apply(input, output);
    EXPECT_TRUE(same(output.to_host(), combine({2, -1}, x, {0.5, 3}, product(h, x))));
  }
}

TEST_P(SolverInterface, OperatorFollowsItsMatrixThroughAReplanAndOutlivesIt) {
  Csr band = real64.matrix(from_diagonals(size, size, {{0, true}, {1, true}}));
  auto matrix = std::make_unique<Matrix<double>>(make(band));
  Gmres<double> gmres(*matrix);
  for_each_entry(band, [](Index row, Index column, Complex& value) {
    if (row == column) value = 40.0 + static_cast<double>(row % 3);
  });
  EXPECT_TRUE(matrix->update_values(Vector<double>(device, narrow<double>(band.values))).replanned);
  matrix.reset();
  expect_solves(gmres, band);
}

TEST_P(SolverInterface, GmresTakesANewOperatorAndCanBeMoved) {
  Gmres<double> gmres(make(csr));
  expect_solves(gmres, csr);
  const Csr other = real64.matrix(nonsymmetric(size, 30));
  gmres.set_operator(make(other));
  Gmres<double> moved = std::move(gmres);
  expect_solves(moved, other);
}

TEST_P(SolverInterface, OperatorThatTurnsNonFiniteMidwayLeavesAFiniteResult) {
  const Matrix<double> a = make(csr);
  int calls = 0;
  Gmres<double> gmres({device, size, [&](VectorView<const double> x, VectorView<double> y) {
                         a.multiply(x, y, ++calls == 5 ? nan : 1);
                       }});
  const Vector<double> b(device, size, 1.0);
  Vector<double> x(device, size);
  const SolveReport report = gmres.solve(b, x);
  const double residual = relative_residual(csr, Values(size, 1), widen(x.to_host()));
  EXPECT_EQ(report.reason, StopReason::not_finite);
  EXPECT_NEAR(report.relative_residual, residual, 1e-12);
  EXPECT_LT(residual, 0.1) << "the iterations before the NaN were thrown away";
}

TEST_P(SolverInterface, ThrowingOperatorLeavesTheSolverUsable) {
  const Matrix<double> a = make(csr);
  int calls = 0;
  Gmres<double> gmres({device, size, [&](VectorView<const double> x, VectorView<double> y) {
                         if (++calls == 3) throw std::range_error("from the operator");
                         a.multiply(x, y);
                       }});
  EXPECT_THROW(expect_solves(gmres, csr), std::range_error);
  expect_solves(gmres, csr);
}

TEST_P(SolverInterface, SharedWorkspaceHasTheSizeOfTheLargest) {
  const Csr larger = real64.matrix(hermitian(2 * size, 40));
  const Workspace shared(device), alone(device);
  TGmres<double> first(make(csr), {.workspace = shared});
  expect_solves(first, csr);
  const std::size_t bytes_of_first = shared.buffer().bytes();

  Gmres<double> second(make(larger), {.workspace = shared});
  const Gmres<double> twin(make(larger), {.workspace = alone});
  EXPECT_GT(shared.buffer().bytes(), bytes_of_first);
  EXPECT_EQ(shared.buffer().bytes(), alone.buffer().bytes());

  // The last solution is history, not scratch, so the other solver must not touch it.
  const std::vector<double> solution = Vector<double>(device, first.solution()).to_host();
  expect_solves(second, larger);
  EXPECT_EQ(Vector<double>(device, first.solution()).to_host(), solution);
  first.reset();
  expect_solves(first, csr);
}

TEST_P(SolverInterface, ShortRecurrenceHoldsAFewVectorsWhateverTheRestart) {
  const Index rows = 4096;
  const Matrix<double> a = make(hermitian(rows, 40));
  const std::size_t before = device.memory_use().current;
  const TGmres<double> solver(a,
                              {.restart = 100, .history = 0, .method = Method::short_recurrence});
  EXPECT_LE(device.memory_use().current - before, 16 * rows * sizeof(double));
}

TEST_P(SolverInterface, BadOperatorsAreRefused) {
  const auto nothing = [](VectorView<const double>, VectorView<double>) {};
  EXPECT_REFUSED(LinearOperator<double>{make(banded(12, 15, {0}))}, "12", "15");
  EXPECT_REFUSED(LinearOperator<double>(device, -8, nothing), "-8");
  EXPECT_REFUSED(LinearOperator<double>(device, 8, nullptr), "function");

  Vector<double> x(device, size), other(device, 77);
  for (const LinearOperator<double>& a :
       {LinearOperator<double>(make(csr)), {device, size, nothing}}) {
    EXPECT_REFUSED(a.apply(x, other), "77", "135");
    EXPECT_REFUSED(a.apply(other, x), "77", "135");
    EXPECT_REFUSED(a.apply(x, x), "overlap");
  }
}

TEST_P(SolverInterface, BadOptionsAreRefused) {
  expect_bad_options_refused<Gmres>();
  expect_bad_options_refused<TGmres>();
  EXPECT_REFUSED(TGmres<double>(make(csr), {.history = -1}), "history", "-1");
  EXPECT_REFUSED(TGmres<double>(make(csr), {.history = max_history + 1}), "history", "9");
  const Matrix<double> a = make(csr);
  EXPECT_REFUSED(TGmres<double>(a, {.method = Method{42}}), "42", "Method");
  EXPECT_REFUSED(TGmres<double>(a, {.preconditioner_kind = PreconditionerKind{-1}}), "-1");
  EXPECT_REFUSED(TGmres<double>(a, {.preconditioner_kind = PreconditionerKind::block_jacobi}),
                 "block-jacobi");
  EXPECT_REFUSED(TGmres<double>(a, {.preconditioner = jacobi(a),
                                    .preconditioner_kind = PreconditionerKind::none}),
                 "given");
  EXPECT_REFUSED(LinearOperator<double>(a, Symmetry{9}), "9", "Symmetry");
}

TEST_P(SolverInterface, BadArgumentsAreRefusedAndTheSolverGoesOn) {
  expect_bad_arguments_refused<Gmres<double>>();
  expect_bad_arguments_refused<TGmres<double>>();
  Vector<double> both(device, size, 1.0);
  EXPECT_REFUSED((void)Gmres<double>(make(csr)).solve(both, both), "overlap");
}

INSTANTIATE_CASES(Solve, SolverInterface, both_devices);

TEST(SolveNames, AreThoseOfTheEnumerators) {
  EXPECT_EQ(to_string(StopReason::converged), "converged");
  EXPECT_EQ(to_string(StopReason::iteration_limit), "iteration_limit");
  EXPECT_EQ(to_string(StopReason::stagnated), "stagnated");
  EXPECT_EQ(to_string(StopReason::not_finite), "not_finite");
  EXPECT_EQ(to_string(StopReason::cancelled), "cancelled");
}

}  // namespace
}  // namespace slant::test
