#pragma once

#include <vector>

#include "kgs/system.hpp"
#include "slant/tgmres.hpp"

namespace slant::kgs {

// How many past solutions each sequence keeps. With the workspace, they fill the memory budget.
inline constexpr int psi_history = 5;
inline constexpr int phi_history = 4;

/// Of `Solver::gmres`. With a preconditioner it keeps two vectors an iteration.
inline int restart_for(Preconditioner preconditioner) {
  return preconditioner == Preconditioner::none ? 30 : 8;
}

/// What a run decides about its solves from its start.
struct SolvePolicy {
  double psi_tolerance = 0;

  /// Each stage of a composed step is a smooth sequence of its own. Without a history for each,
  /// stages of one length share their solvers.
  bool stage_histories = false;
};

/// The solvers for steps that are `inner_steps` to a dt.
class Solvers {
public:
  Solvers(const System& system, const SolvePolicy& policy, int inner_steps);

  TGmres<std::complex<double>>& psi(int stage) { return psi_[slots_[stage]]; }

  /// For the half step of phi that opens a stage, or that closes it.
  TGmres<double>& half_step(int stage, bool closing);

  /// At order 2, for two half steps in one. Nothing else is in its history.
  TGmres<double>& whole_step() { return phi_.front(); }

  const SolverChoice& psi_choice() const { return psi_.front().choice(); }
  const SolverChoice& phi_choice() const { return phi_.front().choice(); }

  void visit(StateVisitor& visitor);

private:
  bool is_composed() const noexcept { return slots_.size() > 1; }

  std::vector<std::size_t> slots_;  // Each stage's place in `psi_`.
  std::vector<TGmres<std::complex<double>>> psi_;
  std::vector<TGmres<double>> phi_;
};

}  // namespace slant::kgs
