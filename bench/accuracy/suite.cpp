#include "accuracy/suite.hpp"

#include <fmt/core.h>

#include <limits>
#include <map>

#include "accuracy/reference.hpp"
#include "accuracy/runs.hpp"
#include "accuracy/search.hpp"
#include "slant/error.hpp"

namespace slant::bench::accuracy {
namespace {

/// A reference must be this much better than the target.
constexpr double reference_margin = 20;

constexpr double smoke_target = 0.03;

/// Slant, hand-picked or left to choose, against a peer at its kept settings.
struct Contest {
  std::string problem;
  double target = 0;
  Method peer = Method::slant;
  bool chosen = false;
};

Pick smoke_pick(const Problem& problem, Method method, Index refinement = 1) {
  const Index points = problem.kind == kgs::Problem::plane ? 12 : problem.triangle ? 40 : 48;
  const bool wide =
      problem.kind == kgs::Problem::soliton || (problem.triangle && method == Method::split_step);
  const bool released = method == Method::released;
  return {.grid = std::vector(problem.dimensions(), points * refinement * (wide ? 2 : 1)),
          .time_order = released || problem.triangle ? 2 : 4,
          .steps = refinement * refinement,
          .order = released ? 4 : 8,
          .tolerance = 1e-5,
          .penetration = 1};
}

/// Brief, and on a line where it can be, so that the simulator can run it.
Problem smoke_problem(Problem problem, Method peer) {
  problem.horizon = 0.05;
  if (peer == Method::released) problem.name += "-2d";
  problem.reference.grid.resize(problem.triangle || peer == Method::released ? 2 : 1);
  problem.reference = smoke_pick(problem, Method::split_step, 2);
  problem.check = smoke_pick(problem, Method::split_step);
  return problem;
}

struct Side {
  Run run;
  std::vector<double> samples{};
  double total_seconds = 0;
  double error = 0;
  Outcome last{};
};

/// The sides take turns until each has had its time or its samples.
void race(std::vector<Side>& sides, const Reference& reference, const Settings& settings) {
  const int rounds = settings.smoke ? 1 : 15;
  const double allowance = settings.quick ? 1 : 2;
  for (int round = 0; round < rounds; ++round) {
    for (Side& side : sides) {
      if (side.total_seconds > allowance) continue;
      side.last = side.run();
      side.samples.push_back(side.last.seconds);
      side.total_seconds += side.last.seconds;
    }
  }
  for (Side& side : sides) side.error = reference.error_of(side.last.solution);
}

Attempt attempt(const std::function<Run()>& prepare, const Reference& reference) {
  try {
    const Run run = prepare();
    const Outcome first = run();
    Attempt result{reference.error_of(first.solution), first.seconds};
    double total = first.seconds;
    for (int repeat = 0; repeat < 4 && total < 0.03; ++repeat) {
      const double seconds = run().seconds;
      result.seconds = std::min(result.seconds, seconds);
      total += seconds;
    }
    return result;
  } catch (const Error&) {
    return {.error = std::numeric_limits<double>::infinity()};
  }
}

/// What the cases of one run of the suite share.
class Contests {
public:
  explicit Contests(const std::string& released_library) {
    if (!released_library.empty()) released_.emplace(released_library);
  }

  bool applies(const Contest& contest) const {
    if (contest.peer == Method::released) return released_.has_value();
    return has_split_step() || !problem_named(contest.problem).triangle;
  }

  void run(const Contest& contest, const Device& device, const Settings& settings, Row& row) {
    Problem problem = problem_named(contest.problem);
    if (settings.smoke) problem = smoke_problem(problem, contest.peer);
    const double target = settings.smoke ? smoke_target : contest.target;
    const Reference& reference = reference_of(device, problem);
    const auto picked = [&](Method method) {
      return prepare(device, problem, method, pick(device, settings, problem, target, method));
    };

    std::vector<Side> sides;
    sides.push_back({contest.chosen ? chosen_run(device, problem, target) : picked(Method::slant)});
    const bool needs_fftw = contest.peer == Method::split_step || contest.peer == Method::penalty;
    if (settings.peers && (has_split_step() || !needs_fftw))
      sides.push_back({picked(contest.peer)});
    race(sides, reference, settings);

    row.verified = true;
    row.details = {{"target", target}, {"reference_error", reference.own_error()}};
    if (!has_split_step()) row.add_note(missing_split_step_note);
    if (reference.own_error() > target / reference_margin) row.fail("the reference is too coarse");
    report_ours(sides.front(), contest, target, row);
    if (sides.size() > 1) report_peer(sides.back(), contest, target, row);
    if (!times_are_real(device)) {
      row.timing = row.peer_timing = std::nullopt;
      return;
    }
    const Outcome& ours = sides.front().last;
    row.details.push_back({"setup_share", ours.setup_seconds / ours.seconds});
    row.add_time_ratios();
  }

  std::vector<std::string> found_lines() const {
    std::vector<std::string> lines;
    if (!found_.empty()) lines.emplace_back("found, for bench/accuracy/kept_picks.cpp:");
    for (const auto& [key, pick] : found_) {
      lines.push_back(kept_line(std::get<0>(key), std::get<1>(key), std::get<2>(key), pick));
    }
    return lines;
  }

private:
  static void report_ours(const Side& side, const Contest& contest, double target, Row& row) {
    row.timing = summarise(side.samples);
    row.details.push_back({"settings", side.last.description});
    row.details.push_back({"error", side.error});
    row.details.push_back({"error_over_target", side.error / target});
    if (contest.chosen) {
      row.details.push_back({"estimate_over_error", side.last.estimated_error / side.error});
    }
    if (side.error <= target) return;
    row.fail(contest.chosen ? "the error is over the accuracy that was asked for"
                            : "slant's kept settings miss the target; --search finds others");
  }

  static void report_peer(const Side& side, const Contest& contest, double target, Row& row) {
    row.peer = (contest.peer == Method::slant ? "hand-picked: " : "") + side.last.description;
    row.peer_timing = summarise(side.samples);
    row.details.push_back({"peer_error", side.error});
    if (side.error <= target) return;
    constexpr double recognisable = 0.1;
    if (contest.peer == Method::penalty && side.error < recognisable) {
      row.add_note("the peer stops short of the target, so the speed-up is a lower bound");
    } else {
      row.fail("the peer's kept settings miss the target; --search finds others");
    }
  }

  const Reference& reference_of(const Device& device, const Problem& problem) {
    return references_
        .try_emplace(problem.name, device, problem,
                     has_split_step() ? Method::split_step : Method::slant)
        .first->second;
  }

  Run prepare(const Device& device, const Problem& problem, Method method, const Pick& pick) const {
    if (method == Method::slant) return slant_run(device, problem, pick);
    if (method != Method::released) return split_step_run(problem, method, pick);
    if (!released_) throw Error("name the released build's libslant.so with --against");
    return released_run(device, *released_, problem, pick);
  }

  Pick pick(const Device& device, const Settings& settings, const Problem& problem, double target,
            Method method) {
    Pick start =
        settings.smoke ? smoke_pick(problem, method) : kept_pick(problem.name, target, method);
    if (!settings.search_seconds) return start;
    const Key key{problem.name, target, method};
    if (const auto known = found_.find(key); known != found_.end()) return known->second;

    const auto try_pick = [&](const Pick& each) {
      return attempt([&] { return prepare(device, problem, method, each); },
                     reference_of(device, problem));
    };
    Pick found =
        search_from(start, {method, target, problem.triangle, *settings.search_seconds, try_pick});
    found_.emplace(key, found);
    return found;
  }

  using Key = std::tuple<std::string, double, Method>;

  std::optional<OtherBuild> released_;
  std::map<std::string, Reference> references_;
  std::map<Key, Pick> found_;
};

std::vector<Case> cases_of(const std::shared_ptr<Contests>& contests) {
  std::vector<Case> cases;
  const auto add = [&](const std::string& name, const std::string& group, const Contest& contest,
                       bool headline, bool in_smoke = true) {
    cases.push_back({name, headline,
                     [=](const Device& device, const Settings& settings, Row& row) {
                       contests->run(contest, device, settings, row);
                     },
                     group,
                     [=](const Device& /*device*/, const Settings& settings) {
                       return contests->applies(contest) && (in_smoke || !settings.smoke);
                     }});
  };
  add("released", "release", {"collision", 1e-5, Method::released}, false);
  add("collision-2d", "smooth", {"collision", 1e-5, Method::split_step}, true);
  add("collision-3d", "smooth", {"collision-3d", 1e-5, Method::split_step}, false, false);
  add("barrier", "steep", {"barrier", 1e-4, Method::split_step}, false);
  add("wall", "steep", {"wall", 1e-4, Method::split_step}, false, false);
  add("triangle", "masked", {"triangle", 1e-4, Method::penalty}, false);
  add("triangle-mirrored", "masked", {"triangle", 1e-4, Method::split_step}, false);
  for (const std::string problem : {"plane", "soliton", "cnoidal", "collision"}) {
    int digits = 3;
    for (const double target : {1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8}) {
      add(fmt::format("{}-1e-{}", problem, digits), problem,
          {.problem = problem, .target = target, .chosen = true}, digits % 2 == 1, digits == 3);
      ++digits;
    }
  }
  return cases;
}

}  // namespace
}  // namespace slant::bench::accuracy

namespace slant::bench {

Suite accuracy_suite(const std::string& released_library) {
  const auto contests = std::make_shared<accuracy::Contests>(released_library);
  return {.name = "accuracy",
          .cases = accuracy::cases_of(contests),
          .columns = {{"over peer", "over_peer"},
                      {"error", "error"},
                      {"peer's", "peer_error"},
                      {"reference's", "reference_error"},
                      {"estimate/error", "estimate_over_error"},
                      {"set-up", "setup_share"}},
          .summarise = [contests](const std::vector<Row>& rows) {
            std::vector<std::string> lines;
            for (const Row& row : rows) {
              const Detail* settings = row.find("settings");
              if (settings == nullptr) continue;
              lines.push_back(row.name + ": slant ran " + std::get<std::string>(settings->value));
            }
            std::ranges::copy(contests->found_lines(), std::back_inserter(lines));
            return lines;
          }};
}

}  // namespace slant::bench
