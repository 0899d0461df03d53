#pragma once

#include <variant>

#include "slant/kgs.hpp"
#include "slant/tgmres.hpp"
#include "solve/short_recurrence.hpp"

namespace slant::kgs {

// How many past solutions each sequence keeps. With the workspace, they fill the memory budget.
inline constexpr int psi_history = 5;
inline constexpr int phi_history = 4;
inline constexpr int gmres_restart = 30;

/// For the three solvers of a simulation: psi's, phi's, and that of phi's half steps.
constexpr double solver_bytes_per_point(Solver solver) {
  constexpr double real = sizeof(double);
  constexpr double complex = 2 * real;
  if (solver == Solver::gmres) return (gmres_restart + 3) * complex + 2 * real + 12;
  return (detail::short_recurrence_vectors + 1 + psi_history) * complex + (phi_history + 2) * real;
}

/// Solves one substep's systems, by the method that the options name.
template <Scalar T>
class StepSolver {
public:
  StepSolver(const LinearOperator<T>& a, const Options& options, int history,
             const Workspace& workspace)
      : method_(make_method(a, options, history, workspace)) {}

  /// The operators are near the identity, so b is the guess that T-GMRES weighs against its own.
  SolveReport solve(VectorView<const T> b) {
    if (auto* tgmres = std::get_if<TGmres<T>>(&method_)) return tgmres->advance(b, b);
    auto& plain = std::get<Plain>(method_);
    if (!plain.remembers) plain.x.assign(b);
    return plain.gmres.solve(b, plain.x);
  }

  const T* solution() const {
    if (const auto* tgmres = std::get_if<TGmres<T>>(&method_)) return tgmres->solution().data();
    return std::get<Plain>(method_).x.data();
  }

private:
  /// GMRES from the previous solution or, with no history, from b.
  struct Plain {
    Gmres<T> gmres;
    Vector<T> x;
    bool remembers;
  };
  using Method = std::variant<TGmres<T>, Plain>;

  static Method make_method(const LinearOperator<T>& a, const Options& options, int history,
                            const Workspace& workspace) {
    if (options.solver == Solver::tgmres) {
      return TGmres<T>(a, {.tolerance = options.tolerance,
                           .max_iterations = options.max_iterations,
                           .history = history,
                           .workspace = workspace});
    }
    return Plain{Gmres<T>(a, {.restart = gmres_restart,
                              .tolerance = options.tolerance,
                              .max_iterations = options.max_iterations,
                              .workspace = workspace}),
                 Vector<T>(a.device(), a.size()), history > 0};
  }

  Method method_;
};

}  // namespace slant::kgs
