#include "support/any_solver.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/guarded.hpp"

namespace slant::test {
namespace {

using SolveFunction = std::function<Solution(const Values& b, const Values& guess)>;

template <class M, class V>
LinearOperator<V> make_operator(const Device& device, const SolverSetup& setup) {
  const Matrix<M> h(device, narrow<M>(setup.h),
                    {.format = setup.format, .selector = Selector::class_rule});
  auto a =
      LinearOperator<V>::shifted(narrow<V>(setup.sigma), narrow<V>(setup.alpha), h, setup.mark);
  if (!setup.as_function) return a;
  return {device, a.size(), [a](VectorView<const V> x, VectorView<V> y) { a.apply(x, y); },
          setup.mark};
}

template <template <class> class Solver, class V, class Options>
SolveFunction make_solver(const LinearOperator<V>& a, const SolverSetup& setup, Options options) {
  options.restart = setup.restart;
  options.max_iterations = setup.max_iterations;
  options.callback = setup.callback;
  if (setup.tolerance) options.tolerance = *setup.tolerance;
  if (setup.preconditioner) {
    options.preconditioner.emplace(Matrix<V>(a.device(), narrow<V>(*setup.preconditioner)));
  }
  return [solver = std::make_shared<Solver<V>>(a, options), device = a.device(),
          shift = setup.shift](const Values& b, const Values& guess) {
    auto rhs = Guarded<V>::input(device, b, shift);
    auto x = Guarded<V>::output(device, guess, shift);
    const TGmresReport report{solver->solve(rhs.view(), x.view())};
    Solution solution{report, x.read()};
    if constexpr (requires { solver->choice(); }) solution.choice_reason = solver->choice().reason;
    return solution;
  };
}

}  // namespace

std::string name_of(Method method) {
  return method == Method::short_recurrence ? "short" : std::string(to_string(method));
}

AnySolver::AnySolver(const Device& device, Types types, Method method, SolverSetup setup)
    : types_(types),
      tolerance_(setup.tolerance.value_or(types.single ? 1e-5 : 1e-10)),
      max_iterations_(setup.max_iterations),
      matrix_(plus_diagonal(types.scalar(setup.alpha), types.matrix(setup.h),
                            Values(setup.h.rows, types.scalar(setup.sigma)))) {
  solve_ = with_types(types, [&]<class M, class V>(M, V) {
    const LinearOperator<V> a = make_operator<M, V>(device, setup);
    if (method == Method::gmres && setup.kind == PreconditionerKind::none) {
      return make_solver<Gmres>(a, setup, GmresOptions<V>{});
    }
    const auto kind = setup.preconditioner ? PreconditionerKind::automatic : setup.kind;
    return make_solver<TGmres>(
        a, setup,
        TGmresOptions<V>{
            .method = method, .preconditioner_kind = kind, .strongest = setup.strongest});
  });
}

Solution AnySolver::solve(const Values& b, const Values& guess) {
  const Values rhs = types_.vector(b);
  const Values start = guess.empty() ? Values(b.size()) : types_.vector(guess);
  Solution solution = solve_(rhs, start);
  check(rhs, start, solution);
  return solution;
}

void AnySolver::check(const Values& b, const Values& guess, const Solution& solution) const {
  EXPECT_LE(solution.iterations, max_iterations_);
  if (norm(b) == 0) return;

  const double initial = relative_residual(matrix_, b, guess);
  if (!std::isfinite(initial)) {
    EXPECT_EQ(solution.reason, StopReason::not_finite);
    return;
  }

  const double residual = relative_residual(matrix_, b, solution.x);
  const double rounding =
      2 * types_.epsilon() * (1 + relative_norm(absolute_product(matrix_, solution.x), b));
  EXPECT_NEAR(solution.relative_residual, residual, rounding + 1e-4 * residual);
  EXPECT_LE(residual, initial + rounding) << "x is worse than the guess";
  if (solution.converged()) {
    EXPECT_LE(solution.relative_residual, tolerance_);
  }
}

}  // namespace slant::test
