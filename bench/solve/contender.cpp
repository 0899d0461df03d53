#include "solve/contender.hpp"

#include <fmt/core.h>

#include "methods/residual.hpp"

namespace slant::bench {

SolveRun run_checked(LinearSystem& system, Contender& contender, std::size_t configuration) {
  SolveRun run;
  std::vector<double> x(system.b.size());
  for (int step = 0; step < system.steps; ++step) {
    if (system.drift) {
      system.drift->set_values(step, std::span(system.a.values.data(), system.a.nnz()));
      system.drift->set_right_side(step, x, system.b);
    }
    const SolveCost cost = contender.solve(configuration, step);
    std::copy_n(contender.solution().data(), x.size(), x.begin());
    const double residual = plain_residual(system.a, system.b.data(), x.data());
    if (!(residual <= solve_tolerance)) {
      throw NumericalError(fmt::format("{} left a residual of {:.3e} after {} iterations",
                                       contender.configurations().at(configuration), residual,
                                       cost.iterations));
    }
    run.residual = std::max(run.residual, residual);
    run.cost.assembly += cost.assembly;
    run.cost.setup += cost.setup;
    run.cost.solve += cost.solve;
    run.cost.iterations += cost.iterations;
  }
  return run;
}

}  // namespace slant::bench
