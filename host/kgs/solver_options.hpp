#pragma once

#include "kgs/setup.hpp"
#include "slant/tgmres.hpp"

namespace slant::kgs {

// How many past solutions each sequence keeps. With the workspace, they fill the memory budget.
inline constexpr int psi_history = 5;
inline constexpr int phi_history = 4;

/// Of `Solver::gmres`. With a preconditioner it keeps two vectors an iteration.
inline int restart_for(Preconditioner preconditioner) {
  return preconditioner == Preconditioner::none ? 30 : 8;
}

/// `Solver::gmres` keeps no history, and is given the last solution as its guess.
template <Scalar T>
TGmresOptions<T> solver_options(const Options& options, int history, const Workspace& workspace) {
  const bool plain = options.solver == Solver::gmres;
  return {.restart = restart_for(plain ? options.preconditioner : Preconditioner::automatic),
          .tolerance = options.tolerance,
          .max_iterations = options.max_iterations,
          .history = plain ? 0 : history,
          .workspace = workspace,
          .method = plain ? Method::gmres : Method::automatic,
          .preconditioner_kind = options.preconditioner};
}

}  // namespace slant::kgs
