#include "kgs/start.hpp"

#include <algorithm>

#include "kgs/memory.hpp"
#include "kgs/trials.hpp"
#include "kgs/watch.hpp"

namespace slant::kgs {
namespace {

/// The fields that are to come are finer than those at the start, and move faster.
constexpr double space_margin = 100;
constexpr double time_margin = 8;

double span_ahead(const Options& options) {
  return least_steps_ahead * options.dt;
}

int choose_order(const Setup& setup, const State& state) {
  if (setup.options.order != 0) return setup.options.order;
  detail::Reducer reducer(state.psi.device(), setup.grid.points());
  return first_order(setup.options, state.terms(), Roughness(setup, state, reducer),
                     span_ahead(setup.options), default_accuracy / space_margin);
}

int choose_time_order(System& system) {
  const Options& options = system.options();
  const std::vector<int> orders = possible_time_orders(options, system.state.terms());
  if (orders.size() == 1) return orders.front();
  const Roughness roughness(system.setup, system.state, system.reducer);
  const double target = time_target(options, roughness.error(options.order, span_ahead(options)));
  return cheapest_scheme(measure_spectra(system, orders.back(), 0, options.dt), orders, options.dt,
                         span_ahead(options), target / time_margin)
      .time_order;
}

/// Plain steps of order 2 are taken with the potential as it is given.
bool keeps_potential(System& system) {
  const Options& options = system.options();
  if (options.accuracy > 0 || options.time_order > 2) return false;
  if (!options.dt.is_subdivided()) return true;
  system.offset = 0;
  return TimeError::whole_steps_will_do(measure_spectra(system, 2, 0, options.dt), options.dt);
}

}  // namespace

Run begin_run(const Device& device, const Options& options, const Inputs& inputs) {
  Start start;
  Options chosen = completed(options);
  if (chosen.accuracy > 0) std::tie(chosen, start.measured) = run_trials(device, chosen, inputs);

  Setup setup(chosen);
  State state(device, setup, inputs);
  setup.options.order = choose_order(setup, state);
  auto system = std::make_unique<System>(std::move(setup), std::move(state), inputs.drive);
  const double at_peak = system->state.potential_at_peak;
  system->offset = at_peak;
  system->drive_to(0);
  system->setup.options.time_order = choose_time_order(*system);
  system->offset = start.potential_offset = at_peak == 0 || keeps_potential(*system) ? 0 : at_peak;
  system->start_balance();

  // An extrapolated start leaves a smooth residual of the same sign at every step, so its effect on
  // the energy adds up. Where that is a small difference of large terms, the solves aim lower.
  const double share = system->energy_share();
  const bool aims_lower = chosen.solver == Solver::tgmres && share < 1;
  start.policy = {chosen.tolerance * (aims_lower ? std::max(share, 0.1) : 1),
                  stages_keep_histories(system->options(), system->state.terms())};
  return {std::move(system), std::move(start)};
}

}  // namespace slant::kgs
