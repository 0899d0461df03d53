#include "cli/kgs_command.hpp"

#include <algorithm>
#include <cmath>
#include <string>

#include "cli/interruption.hpp"
#include "cli/kgs_output.hpp"
#include "cli/names.hpp"
#include "cli/option_values.hpp"
#include "cli/progress_bar.hpp"
#include "cli/report.hpp"
#include "cli/stopwatch.hpp"

namespace slant::cli {
namespace {

struct RunTotals {
  kgs::Invariants last{};
  kgs::Invariants drift{};
  Index iterations_psi = 0;
  Index iterations_phi = 0;
  double seconds = 0;
};

double relative_change(double from, double to) {
  return std::abs((to - from) / from);
}

RunTotals take_steps(kgs::Simulation& simulation, Index steps, std::optional<KgsOutput>& output) {
  const kgs::Invariants first = simulation.invariants();
  if (output) output->record_step(simulation, first, {});

  RunTotals totals{.last = first};
  ProgressBar progress(simulation.device().description(), steps);
  const Stopwatch stepping;
  while (simulation.steps() < steps) {
    throw_if_interrupted();
    const kgs::StepReport solves = simulation.step();
    const kgs::Invariants now = simulation.invariants();
    totals.last = now;
    totals.drift.mass = std::max(totals.drift.mass, relative_change(first.mass, now.mass));
    totals.drift.energy = std::max(totals.drift.energy, relative_change(first.energy, now.energy));
    totals.iterations_psi += solves.psi.iterations;
    totals.iterations_phi += solves.phi.iterations;
    if (output) output->record_step(simulation, now, solves);
    progress.update(simulation.steps());
  }
  totals.seconds = stepping.seconds();
  return totals;
}

Report make_report(kgs::Simulation& simulation, const RunTotals& totals) {
  const kgs::Options& options = simulation.options();
  const kgs::Summary summary = simulation.summary();
  const auto per_step = [&](Index total) {
    return static_cast<double>(total) / static_cast<double>(std::max<Index>(simulation.steps(), 1));
  };
  Report report{
      {"problem", std::string(name_of(problem_names, options.problem))},
      {"grid", grid_name(options.grid)},
      {"device", simulation.device().kind() == DeviceKind::cuda ? "cuda" : "cpu"},
      {"device_name", simulation.device().description()},
      {"format", std::string(name_of(format_names, simulation.format()))},
      {"solver", std::string(name_of(solver_names, options.solver))},
      {"steps", simulation.steps()},
      {"time", simulation.time()},
      {"mass", totals.last.mass},
      {"energy", totals.last.energy},
      {"mass_drift", totals.drift.mass},
      {"energy_drift", totals.drift.energy},
      {"max_abs_psi", summary.max_abs_psi},
      {"max_phi", summary.max_phi},
      {"iterations_psi", per_step(totals.iterations_psi)},
      {"iterations_phi", per_step(totals.iterations_phi)},
      {"seconds", totals.seconds},
  };
  if (summary.error_psi) report.push_back({"error_psi", *summary.error_psi});
  if (summary.error_phi) report.push_back({"error_phi", *summary.error_phi});
  return report;
}

}  // namespace

void run(const KgsCommand& command) {
  kgs::Options options = command.options;
  options.expected_steps = command.steps;
  kgs::Simulation simulation(open_device(command.device), options);

  defer_interruptions();
  std::optional<KgsOutput> output;
  if (command.out) output.emplace(*command.out, command.options.grid);

  Report report = make_report(simulation, take_steps(simulation, command.steps, output));
  throw_if_interrupted();
  if (output) {
    output->finish(simulation);
    report.push_back({"picture", output->picture_path().string()});
  }
  print_report(report, command.json);
}

}  // namespace slant::cli
