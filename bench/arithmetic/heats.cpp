#include "arithmetic/heats.hpp"

#include "peers/audition.hpp"

namespace slant::bench {
namespace {

struct Runner {
  const Entrant* entrant;
  Trial trial;
  Computation compute{};  ///< Empty once it has failed.
  double seconds = std::numeric_limits<double>::infinity();

  void attempt(const Work& work) {
    try {
      work();
    } catch (const std::exception& error) {
      trial.failure = error.what();
      compute = nullptr;
      seconds = std::numeric_limits<double>::infinity();
    }
  }
};

/// Runs the first few again, if they are near the lead and it is in doubt.
void rerun_leaders(const Device& device, std::vector<Runner>& runners, std::size_t places) {
  constexpr double near = 2;  // A first run can be that much slower than the next.
  std::vector<Runner*> leaders;
  for (Runner& runner : runners) {
    if (runner.compute) leaders.push_back(&runner);
  }
  std::ranges::sort(leaders, {}, &Runner::seconds);
  while (leaders.size() > places ||
         (!leaders.empty() && leaders.back()->seconds > near * leaders.front()->seconds)) {
    leaders.pop_back();
  }
  if (leaders.size() < 2) return;
  for (Runner* runner : leaders) {
    runner->attempt([&] {
      Outcome kept;  // As in the first run, freeing it is not timed.
      const double seconds = wall_seconds_of(device, [&] { kept = runner->compute(); });
      runner->seconds = std::min(runner->seconds, seconds);
    });
  }
}

Figures best_of_each_library(const std::vector<Runner>& runners) {
  Figures best;
  for (const Runner& runner : runners) {
    if (!runner.trial.seconds) continue;
    const std::string& library = runner.entrant->library;
    if (best.empty() || best.back().first != library) best.emplace_back(library, runner.seconds);
    best.back().second = std::min(best.back().second, runner.seconds);
  }
  return best;
}

}  // namespace

std::optional<Finalist> hold_heats(const Device& device, const std::vector<Entrant>& entrants,
                                   const Judge& is_right, std::vector<Trial>& trials) {
  if (entrants.empty()) return std::nullopt;
  std::vector<Runner> runners;
  for (const Entrant& entrant : entrants) {
    Runner& runner =
        runners.emplace_back(Runner{&entrant, {entrant.library + " " + entrant.method}});
    runner.attempt([&] {
      runner.compute = entrant.prepare();
      if (!is_right(timed_setup(device, runner.seconds, runner.compute))) {
        throw Error("wrong result");
      }
    });
  }

  rerun_leaders(device, runners, 3);
  constexpr double quick_run = 0.25;
  if (std::ranges::min_element(runners, {}, &Runner::seconds)->seconds < quick_run)
    rerun_leaders(device, runners, 2);

  for (Runner& runner : runners) {
    if (runner.compute && times_are_real(device)) runner.trial.seconds = runner.seconds;
    trials.push_back(runner.trial);
  }
  const Runner& winner = *std::ranges::min_element(runners, {}, &Runner::seconds);
  if (!winner.compute) return std::nullopt;
  return Finalist{winner.trial.configuration, winner.compute, winner.seconds,
                  best_of_each_library(runners)};
}

}  // namespace slant::bench
