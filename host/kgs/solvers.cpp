#include "kgs/solvers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kgs/composition.hpp"

namespace slant::kgs {
namespace {

/// Inner steps and stages share a step's tolerance, so that it drifts no more for being divided.
/// Their matrices are nearer the identity, which lowers rounding's floor as much, down to this.
double shared(double tolerance, double parts) {
  return std::max(tolerance / parts, std::min(tolerance, 1e-14));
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

TGmres<double> wave_solver(const System& system, double tau, double tolerance, int history) {
  const Wave wave(system.options().coefficients);
  const double weight = tau * tau / 4;
  return TGmres<double>(
      LinearOperator<double>::shifted(1 + weight * wave.m * wave.m, -weight * wave.c * wave.c,
                                      system.laplacian),
      solver_options<double>(system.options(), tolerance, history, system.workspace));
}

}  // namespace

Solvers::Solvers(const System& system, const SolvePolicy& policy, int inner_steps) {
  using Complex = std::complex<double>;
  const Options& options = system.options();
  const std::span<const double> shares = stage_shares(options.time_order);
  const double parts = inner_steps * static_cast<double>(shares.size());
  const double phi_tolerance = shared(options.tolerance, parts);
  const bool histories = shares.size() == 1 || policy.stage_histories;
  for (std::size_t stage = 0; stage < shares.size(); ++stage) {
    const std::size_t alike = std::ranges::find(shares, shares[stage]) - shares.begin();
    if (alike < stage && !histories) {
      slots_.push_back(slots_[alike]);
      continue;
    }
    slots_.push_back(psi_.size());
    const double tau = shares[stage] * options.dt / inner_steps;
    psi_.emplace_back(LinearOperator<Complex>::shifted(1, {0, -tau / 2}, system.hamiltonian),
                      solver_options<Complex>(options, shared(policy.psi_tolerance, parts),
                                              histories ? psi_history : 0, system.workspace));
    if (shares.size() == 1) {
      phi_.push_back(wave_solver(system, tau, phi_tolerance, phi_history));
      phi_.push_back(wave_solver(system, tau / 2, phi_tolerance, 0));
      continue;
    }
    for (int half = 0; half < (histories ? 2 : 1); ++half) {
      phi_.push_back(wave_solver(system, tau / 2, phi_tolerance, histories ? phi_history : 0));
    }
  }
}

TGmres<double>& Solvers::half_step(int stage, bool closing) {
  if (!is_composed()) return phi_.back();
  return phi_.size() == psi_.size() ? phi_[slots_[stage]] : phi_[2 * stage + (closing ? 1 : 0)];
}

void Solvers::visit(StateVisitor& visitor) {
  const auto name = [](const char* field, std::size_t k) {
    return k == 0 ? std::string(field) : fmt::format("{}/{}", field, k);
  };
  for (std::size_t k = 0; k < psi_.size(); ++k) psi_[k].visit_state(name("psi", k), visitor);
  // At order 2 the other serves snapshots, which must leave no trace.
  for (std::size_t k = 0; k < (is_composed() ? phi_.size() : 1); ++k) {
    phi_[k].visit_state(name("phi", k), visitor);
  }
}

}  // namespace slant::kgs
