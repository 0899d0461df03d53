#include "accuracy/runs.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>
#include <set>

namespace slant::bench::accuracy {
namespace {

kgs::Options named_options(const Problem& problem, const Pick& pick) {
  kgs::Options options = options_on(problem, pick.grid);
  options.order = pick.order;
  options.time_order = pick.time_order;
  options.dt = problem.horizon / static_cast<double>(pick.steps);
  options.tolerance = pick.tolerance;
  options.preconditioner = pick.preconditioner;
  options.expected_steps = pick.steps;
  return options;
}

Outcome simulate(const Device& device, const kgs::Options& options, const kgs::Inputs& inputs) {
  std::unique_ptr<kgs::Simulation> simulation;
  const double setup_seconds = wall_seconds_of(
      device, [&] { simulation = std::make_unique<kgs::Simulation>(device, options, inputs); });
  const kgs::Options& chosen = simulation->options();
  const Index steps = std::llround(options.horizon / chosen.dt);
  kgs::Fields fields;
  const double stepping_seconds = wall_seconds_of(device, [&] {
    for (Index step = 0; step < steps; ++step) simulation->step();
    fields = simulation->fields();
  });
  return {.seconds = setup_seconds + stepping_seconds,
          .solution = {kgs::axes(chosen), std::move(fields.psi), std::move(fields.phi)},
          .description = describe(Method::slant, {chosen.grid, chosen.time_order, steps,
                                                  chosen.order, chosen.tolerance}),
          .setup_seconds = setup_seconds,
          .estimated_error = simulation->accuracy().estimated_error};
}

template <Scalar T>
std::vector<T> on_host(const Device& device, VectorView<const T> field) {
  std::vector<T> values(static_cast<std::size_t>(field.size()));
  copy<T>(device, field, values);
  return values;
}

SplitStepPlan fastest_plan(const PeriodicProblem& form, SplitStepPlan plan) {
  const Device cpu = Device::cpu();
  const Index steps = plan.time_order == 2 ? 12 : 2;
  SplitStepPlan fastest = plan;
  double least = std::numeric_limits<double>::infinity();
  for (const int threads : std::set{1, cpu.threads()}) {
    for (const bool padded : {false, true}) {
      plan.threads = threads;
      plan.padded = padded;
      const std::unique_ptr<SplitStep> solver = make_split_step(form, plan);
      for (int round = 0; round < 3; ++round) {
        const double seconds = wall_seconds_of(cpu, [&] { solver->run(steps); });
        if (seconds < least) fastest = plan;
        least = std::min(least, seconds);
      }
    }
  }
  return fastest;
}

}  // namespace

Run slant_run(const Device& device, const Problem& problem, const Pick& pick) {
  const kgs::Options options = named_options(problem, pick);
  return [device, options, arrays = slant_arrays(problem, options)] {
    return simulate(device, options, arrays.inputs());
  };
}

Run chosen_run(const Device& device, const Problem& problem, double accuracy) {
  kgs::Options options = options_on(problem, std::vector<Index>(problem.dimensions()));
  options.accuracy = accuracy;
  return [device, options] { return simulate(device, options, {}); };
}

Run released_run(const Device& device, const OtherBuild& build, const Problem& problem,
                 const Pick& pick) {
  return [device, build, pick, options = named_options(problem, pick)] {
    Outcome outcome{.solution = {kgs::axes(options)}};
    std::unique_ptr<Stepper> stepper;
    outcome.seconds = wall_seconds_of(device, [&] {
      stepper = build.make_stepper(device, options);
      for (Index step = 0; step < pick.steps; ++step) stepper->step();
      const kgs::Snapshot fields = stepper->snapshot();
      outcome.solution.psi = on_host(device, fields.psi);
      outcome.solution.phi = on_host(device, fields.phi);
    });
    outcome.description = stepper->name() + "; " + describe(Method::released, pick);
    return outcome;
  };
}

Run split_step_run(const Problem& problem, Method method, const Pick& pick) {
  const auto form = std::make_shared<PeriodicProblem>(periodic_form(problem, method, pick));
  const SplitStepPlan plan =
      fastest_plan(*form, {problem.horizon / static_cast<double>(pick.steps), pick.time_order});
  const std::string description = fmt::format("split-step on FFTW, {} thread{}; {}", plan.threads,
                                              plan.threads == 1 ? "" : "s", describe(method, pick));
  const std::shared_ptr<SplitStep> solver = make_split_step(*form, plan);
  return [form, solver, description, steps = pick.steps] {
    const double seconds = wall_seconds_of(Device::cpu(), [&] { solver->run(steps); });
    return Outcome{seconds, solver->solution(), description};
  };
}

}  // namespace slant::bench::accuracy
