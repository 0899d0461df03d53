#include "solve/comparison.hpp"

#include <fmt/core.h>

#include "solve/slant_contender.hpp"

namespace slant::bench {
namespace {

/// A run that is longer averages out its own noise, and is not repeated.
constexpr double long_run_seconds = 4;

bool is_worth_repeating(double seconds, const Settings& settings) {
  return !settings.quick && !settings.smoke && seconds < long_run_seconds;
}

struct Choice {
  std::size_t configuration = 0;
  SolveRun run{.cost = {.solve = HUGE_VAL}};

  double seconds() const { return run.cost.seconds(); }
};

/// A second pass makes up for the fresh pages that the first configuration met.
Choice audition_solver(const Device& device, const Settings& settings, LinearSystem& system,
                       Contender& peer, std::vector<Trial>& trials) {
  for (const std::string& name : peer.configurations()) trials.push_back({name});
  Choice best;
  const auto pass = [&] {
    for (std::size_t each = 0; each < trials.size(); ++each) {
      Trial& trial = trials[each];
      if (!trial.failure.empty()) continue;
      try {
        const SolveRun run = run_checked(system, peer, each);
        const double seconds = run.cost.seconds();
        if (times_are_real(device))
          trial.seconds = std::min(seconds, trial.seconds.value_or(HUGE_VAL));
        if (seconds < best.seconds()) best = {each, run};
      } catch (const std::exception& error) {
        trial.failure = error.what();
      }
    }
  };
  pass();
  if (is_worth_repeating(best.seconds(), settings)) pass();
  if (best.seconds() == HUGE_VAL) throw NumericalError(trials.front().failure);
  return best;
}

/// Adds the parts of the median run.
std::optional<Timing> report_runs(const Device& device, std::vector<SolveRun> runs,
                                  const std::string& prefix, Row& row) {
  const auto seconds_of_run = [](const SolveRun& run) { return run.cost.seconds(); };
  std::ranges::sort(runs, {}, seconds_of_run);
  add_cost(device, runs[runs.size() / 2], prefix, row);
  if (!times_are_real(device)) return std::nullopt;
  std::vector<double> seconds(runs.size());
  std::ranges::transform(runs, seconds.begin(), seconds_of_run);
  return summarise(seconds);
}

}  // namespace

void compare_solvers(const Device& device, const Settings& settings, LinearSystem& system,
                     PreconditionerKind named, const MakeContender& make_peer, Row& row) {
  SlantContender ours(device, system, named);
  std::vector<SolveRun> runs{run_checked(system, ours)};
  row.verified = true;
  row.details = ours.describe();

  std::unique_ptr<Contender> peer;
  const auto drop_peer_if_it_fails = [&](const auto& work) {
    try {
      work();
    } catch (const std::exception& error) {
      row.fail(fmt::format("the peer failed: {}", error.what()));
      peer.reset();
    }
  };
  Choice choice;
  drop_peer_if_it_fails([&] {
    if (make_peer) peer = make_peer();
    if (peer) choice = audition_solver(device, settings, system, *peer, row.peer_trials);
  });

  const double longest = std::max(runs.front().cost.seconds(), peer ? choice.seconds() : 0);
  int rounds = is_worth_repeating(longest, settings) ? 5 : 1;
  // A long sequence has warmed itself up, so the runs so far stand.
  if (settings.smoke || (system.steps > 1 && longest >= long_run_seconds)) rounds = 0;
  std::vector<SolveRun> peer_runs{choice.run};
  if (rounds > 0) {
    runs.clear();
    peer_runs.clear();
  }
  for (int round = 0; round < rounds; ++round) {
    runs.push_back(run_checked(system, ours));
    drop_peer_if_it_fails([&] {
      if (peer) peer_runs.push_back(run_checked(system, *peer, choice.configuration));
    });
  }
  row.timing = report_runs(device, runs, "", row);
  if (!peer) return;
  row.peer = peer->configurations().at(choice.configuration);
  row.peer_timing = report_runs(device, peer_runs, "peer_", row);
}

}  // namespace slant::bench
