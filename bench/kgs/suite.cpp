#include "kgs/suite.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "kgs/baseline.hpp"
#include "kgs/difference.hpp"

namespace slant::bench {
namespace {

constexpr double solver_tolerance = 1e-10;

/// Each of two solvers may be off by the tolerance in each of 80 solves, which then feed each
/// other.
constexpr double agreement = 1000 * solver_tolerance;

struct Workload {
  std::vector<Index> cpu_grid;
  std::vector<Index> gpu_grid;
  std::vector<Index> smoke_grid;
  double dt_over_h = 0;
};

/// The timed steps of one side.
struct Record {
  std::vector<double> seconds;
  Iterations total;

  void time(const Device& device, const std::function<Iterations()>& step) {
    Iterations iterations;
    seconds.push_back(seconds_of(device, [&] { iterations = step(); }));
    total.psi += iterations.psi;
    total.phi += iterations.phi;
  }

  double per_step(int count) const { return count / static_cast<double>(seconds.size()); }
};

kgs::Options options_for(const Workload& workload, const Device& device, const Settings& settings) {
  const std::vector<Index>& full_grid = is_gpu(device) ? workload.gpu_grid : workload.cpu_grid;
  kgs::Options options{.grid = settings.smoke ? workload.smoke_grid : full_grid,
                       .tolerance = solver_tolerance,
                       .format = settings.format};
  options.expected_steps = max_dimension;  // Set-up is outside the timer.
  options.dt = workload.dt_over_h * kgs::axes(options).front().spacing;
  return options;
}

/// A handle with its own count of memory.
Device reopen(const Device& device) {
  if (!is_gpu(device)) return Device::cpu({.threads = device.threads()});
  return Device::cuda({.index = device.location().index, .stream = device.stream()});
}

class KgsComparison {
public:
  KgsComparison(const Device& device, const kgs::Options& options, Row& row)
      : device_(device),
        row_(row),
        simulation_(reopen(device), options),
        initial_(simulation_.invariants()) {
    row_.verified = true;
  }

  void add_baseline(const BaselinePlan& plan) {
    row_.peer = peer_name(device_) + " GMRES(30)";
    guard([&] {
      baseline_ =
          std::make_unique<BaselineKgs>(device_, simulation_.options(), plan, row_.peer_trials);
      row_.peer = row_.peer.value_or("") + ", " + baseline_->configuration();
    });
  }

  void warm_up(int steps) {
    for (int step = 0; step < steps; ++step) {
      simulation_.step();
      if (baseline_) guard([&] { baseline_->step(); });
    }
    verify();
  }

  void time_step() {
    ours_.time(device_, [&] {
      const kgs::StepReport report = simulation_.step();
      return Iterations{report.psi.iterations, report.phi.iterations};
    });
    if (baseline_) guard([&] { theirs_.time(device_, [&] { return baseline_->step(); }); });
  }

  void finish() {
    verify();
    report();
  }

  double ns_per_point_iteration() const {
    const double iterations = ours_.per_step(ours_.total.psi + ours_.total.phi);
    return 1e9 * summarise(ours_.seconds).mean / (points() * iterations);
  }

private:
  double points() const {
    double count = 1;
    for (const Index side : simulation_.options().grid) count *= static_cast<double>(side);
    return count;
  }

  /// Drops a baseline that fails; slant's side goes on.
  void guard(const Work& work) {
    try {
      work();
    } catch (const std::exception& error) {
      row_.fail(fmt::format("the baseline failed: {}", error.what()));
      baseline_.reset();
    }
  }

  /// Conservation is the check that remains where there is no baseline.
  void verify() {
    const kgs::Invariants now = simulation_.invariants();
    const double mass_drift = std::abs(now.mass / initial_.mass - 1);
    const double energy_drift = std::abs(now.energy / initial_.energy - 1);
    const bool conserved = mass_drift <= agreement && energy_drift <= agreement;
    if (!conserved) {
      throw NumericalError(
          fmt::format("by step {} slant's mass drifted by {:.1e}, its energy by {:.1e}",
                      simulation_.steps(), mass_drift, energy_drift));
    }

    const kgs::Snapshot fields = simulation_.snapshot();
    if (!baseline_) return;
    guard([&] {
      difference_ = field_difference(device_, fields, baseline_->snapshot());
      if (difference_ <= agreement) return;
      throw NumericalError(fmt::format("by step {} its fields differ from slant's by {:.1e}",
                                       simulation_.steps(), difference_));
    });
  }

  void report() {
    const kgs::Options& options = simulation_.options();
    std::string grid;
    for (const Index side : options.grid) {
      grid += fmt::format("{}{}", grid.empty() ? "" : "x", side);
    }
    const auto peak_bytes = static_cast<double>(simulation_.device().memory_use().peak);
    std::vector<Detail>& details = row_.details;
    details = {{"grid", grid},
               {"dt", options.dt},
               {"format", std::string(to_string(simulation_.format()))},
               {"peak_bytes_per_point", peak_bytes / points()},
               {"iterations_psi", ours_.per_step(ours_.total.psi)},
               {"iterations_phi", ours_.per_step(ours_.total.phi)}};
    if (baseline_) {
      details.push_back({"peer_iterations_psi", theirs_.per_step(theirs_.total.psi)});
      details.push_back({"peer_iterations_phi", theirs_.per_step(theirs_.total.phi)});
      details.push_back({"field_difference", difference_});
    }
    if (!times_are_real(device_)) return;

    details.push_back({"ns_per_point_iteration", ns_per_point_iteration()});
    row_.timing = summarise(ours_.seconds);
    if (baseline_) row_.peer_timing = summarise(theirs_.seconds);
  }

  Device device_;
  Row& row_;
  kgs::Simulation simulation_;
  kgs::Invariants initial_;
  std::unique_ptr<BaselineKgs> baseline_;
  Record ours_;
  Record theirs_;
  double difference_ = 0;
};

void run_in_turn(std::initializer_list<KgsComparison*> runs, const Settings& settings) {
  for (KgsComparison* run : runs) run->warm_up(settings.smoke ? 1 : 15);
  for (int step = 0; step < (settings.smoke ? 2 : 25); ++step) {
    for (KgsComparison* run : runs) run->time_step();
  }
  for (KgsComparison* run : runs) run->finish();
}

auto kgs_case(const Workload& workload) {
  return [=](const Device& device, const Settings& settings, Row& row) {
    KgsComparison comparison(device, options_for(workload, device, settings), row);
    if (settings.peers) {
      if (has_peer(device)) {
        comparison.add_baseline({.trial_effort = {.rounds = settings.smoke ? 1 : 5}});
      } else {
        row.note = missing_peer_note;
      }
    }
    run_in_turn({&comparison}, settings);
  };
}

Workload square(double dt_over_h) {
  return {{1024, 1024}, {4096, 4096}, {20, 17}, dt_over_h};
}

Workload cube(double dt_over_h) {
  return {{128, 128, 128}, {256, 256, 256}, {8, 7, 6}, dt_over_h};
}

/// slant alone on 10^7 points, in turn with 10^6 so that both meet the same load on the machine.
void growth_case(const Device& device, const Settings& settings, Row& row) {
  const auto options = [&](Index side, Index smoke_side) {
    return options_for({{side, side}, {side, side}, {smoke_side, smoke_side}, 0.1}, device,
                       settings);
  };
  Row unreported;
  KgsComparison small(device, options(1024, 8), unreported);
  KgsComparison large(device, options(3200, 16), row);
  run_in_turn({&small, &large}, settings);
  if (!times_are_real(device)) return;
  row.details.push_back(
      {"growth", large.ns_per_point_iteration() / small.ns_per_point_iteration()});
}

}  // namespace

Suite kgs_suite() {
  return {.name = "kgs",
          .cases = {{"2d-short-step", true, kgs_case(square(0.1))},
                    {"3d-short-step", true, kgs_case(cube(0.1))},
                    {"growth", false, growth_case},
                    {"3d-long-step", false, kgs_case(cube(1))},
                    {"2d-long-step", false, kgs_case(square(1))}},
          .columns = {{"S its", "iterations_psi"},
                      {"peer's", "peer_iterations_psi"},
                      {"K its", "iterations_phi"},
                      {"peer's", "peer_iterations_phi"},
                      {"B/point", "peak_bytes_per_point"},
                      {"ns/point/it", "ns_per_point_iteration"},
                      {"growth", "growth"}}};
}

}  // namespace slant::bench
