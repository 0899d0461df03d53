#include "kgs/solvers.hpp"

#include <algorithm>

namespace slant::kgs {
namespace {

/// Inner steps share a step's tolerance, so that it drifts no more for being divided. Their
/// matrices are nearer the identity, which lowers rounding's floor as much, down to this.
double shared(double tolerance, int inner_steps) {
  return std::max(tolerance / inner_steps, std::min(tolerance, 1e-14));
}

/// `Solver::gmres` keeps no history, and is given the last solution as its guess.
template <Scalar T>
TGmresOptions<T> solver_options(const Options& options, double tolerance, int history,
                                const Workspace& workspace) {
  const bool plain = options.solver == Solver::gmres;
  return {.restart = restart_for(plain ? options.preconditioner : Preconditioner::automatic),
          .tolerance = tolerance,
          .max_iterations = options.max_iterations,
          .history = plain ? 0 : history,
          .workspace = workspace,
          .method = plain ? Method::gmres : Method::automatic,
          .preconditioner_kind = options.preconditioner,
          // The stronger ones would outgrow `required_bytes`.
          .strongest = PreconditionerKind::jacobi};
}

TGmres<double> wave_solver(const Options& options, int inner_steps, double share, int history,
                           const Matrix<double>& laplacian, const Workspace& workspace) {
  const Coefficients& e = options.coefficients;
  const double tau = share * options.dt / inner_steps;
  const double weight = tau * tau / 4;
  return TGmres<double>(
      LinearOperator<double>::shifted(1 + weight * e.m * e.m, -weight * e.c * e.c, laplacian),
      solver_options<double>(options, shared(options.tolerance, inner_steps), history, workspace));
}

}  // namespace

Solvers::Solvers(const Options& options, int inner_steps, double psi_tolerance,
                 const Matrix<double>& laplacian, const Matrix<double>& hamiltonian,
                 const Workspace& workspace)
    : psi(LinearOperator<std::complex<double>>::shifted(1, {0, -options.dt / inner_steps / 2},
                                                        hamiltonian),
          solver_options<std::complex<double>>(options, shared(psi_tolerance, inner_steps),
                                               psi_history, workspace)),
      phi(wave_solver(options, inner_steps, 1, phi_history, laplacian, workspace)),
      half_step(wave_solver(options, inner_steps, 0.5, 0, laplacian, workspace)) {}

}  // namespace slant::kgs
