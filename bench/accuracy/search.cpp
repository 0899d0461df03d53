#include "accuracy/search.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <limits>
#include <optional>

#include "slant/error.hpp"

namespace slant::bench::accuracy {
namespace {

/// Leaves room for the rounding of another machine or solver.
constexpr double share_of_target = 0.95;

/// A smaller gain in time or error may be noise.
constexpr double least_gain = 0.97;

/// The nearest length at or past `factor` times this one that has no prime factor above 7.
Index scaled_length(Index points, double factor) {
  if (factor == 1) return points;
  const auto transforms_well = [](Index n) {
    for (const Index prime : {2, 3, 5, 7}) {
      while (n % prime == 0) n /= prime;
    }
    return n == 1;
  };
  const double wanted = factor * static_cast<double>(points);
  auto length = static_cast<Index>(factor > 1 ? std::ceil(wanted) : std::max(wanted, 1.0));
  while (!transforms_well(length)) length += factor > 1 ? 1 : -1;
  return length;
}

Pick with_grid_scaled(Pick pick, double factor) {
  for (Index& points : pick.grid) points = scaled_length(points, factor);
  return pick;
}

Pick with_steps_scaled(Pick pick, double factor) {
  pick.steps = std::max<Index>(1, static_cast<Index>(factor * static_cast<double>(pick.steps)));
  return pick;
}

/// To two digits, as the table keeps it.
Pick with_tolerance_scaled(Pick pick, double factor) {
  const double wanted = factor * pick.tolerance;
  if (wanted == 0) return pick;
  const double unit = std::pow(10.0, std::floor(std::log10(wanted)) - 1);
  pick.tolerance = std::round(wanted / unit) * unit;
  return pick;
}

using Move = std::function<Pick(Pick)>;

/// Those that tend to gain most come first, in case the time runs out.
std::vector<Move> moves_of(const Search& search, std::size_t dimensions) {
  const bool solves = search.method != Method::split_step;
  std::vector<Move> moves;
  const auto add_tolerance = [&](double factor) {
    if (solves) moves.emplace_back([=](const Pick& p) { return with_tolerance_scaled(p, factor); });
  };
  const auto add_grids = [&](double factor) {
    moves.emplace_back([=](const Pick& pick) { return with_grid_scaled(pick, factor); });
    for (std::size_t d = dimensions; dimensions > 1 && !search.square_grid && d-- > 0;) {
      moves.emplace_back([=](Pick pick) {
        pick.grid[d] = scaled_length(pick.grid[d], factor);
        return pick;
      });
    }
  };
  // One wave needs points in proportion to target^(-1 / order), and a broad spectrum gains less.
  const auto add_order = [&](int change, double share_of_gain) {
    if (search.method != Method::slant) return;
    moves.emplace_back([=, target = search.target](Pick pick) {
      const int order = std::clamp(pick.order + change, 2, kgs::max_order);
      const double exponent = share_of_gain * (1.0 / pick.order - 1.0 / order);
      pick.order = order;
      return with_grid_scaled(pick, std::pow(target, exponent));
    });
  };
  const auto add_time_order = [&](int change) {
    if (search.method == Method::released) return;
    moves.emplace_back([=](Pick pick) {
      // About as many stages as before.
      const int order = std::clamp(pick.time_order + change, 2, solves ? 6 : 4);
      pick = with_steps_scaled(pick, (2.0 * pick.time_order - 3) / (2.0 * order - 3));
      pick.time_order = order;
      return pick;
    });
  };

  add_tolerance(10);
  add_grids(0.88);
  add_time_order(2);
  add_time_order(-2);
  add_order(-2, 0);
  add_order(2, 1);
  add_order(2, 0.5);
  add_tolerance(3);
  add_grids(0.96);
  add_order(2, 0);
  add_order(-2, 0.5);
  add_order(-2, 1);
  add_grids(1.04);
  add_grids(1.15);
  add_tolerance(0.3);
  if (search.method != Method::released) return moves;
  using enum kgs::Preconditioner;
  for (const kgs::Preconditioner kind : {automatic, none, chebyshev, fft}) {
    moves.emplace_back([=](Pick pick) {
      pick.preconditioner = kind;
      return pick;
    });
  }
  return moves;
}

class Descent {
public:
  Descent(const Search& search, Pick start) : search_(search), best_(std::move(start)) {}

  Pick fastest() {
    refine_until_met();
    best_ = shortened(best_);
    const std::vector<Move> moves = moves_of(search_, best_.grid.size());
    repeat_while_gaining(moves, [&](const Pick& pick) { try_neighbour(pick); });
    return best_;
  }

  Pick best_walls() {
    for (const double stride : {0.05, 0.0125}) {
      std::vector<Move> moves;
      for (const auto& [deeper, inward] :
           {std::pair(0, 1), {0, -1}, {1, 1}, {-1, -1}, {1, 0}, {-1, 0}}) {
        moves.emplace_back([by = stride * deeper, in = stride * inward](Pick pick) {
          pick.penetration = std::max(pick.penetration + by, 0.05);
          pick.inset += in;
          return pick;
        });
      }
      repeat_while_gaining(moves, [&](const Pick& pick) {
        if (attempt(pick).error < least_gain * attempt(best_).error) best_ = pick;
      });
    }
    return best_;
  }

private:
  using Clock = std::chrono::steady_clock;
  using Tried = std::vector<std::pair<Pick, Attempt>>;

  bool has_time() const {
    return std::chrono::duration<double>(Clock::now() - start_).count() < search_.seconds;
  }

  Tried::iterator known(const Pick& pick) {
    return std::ranges::find(tried_, pick, &Tried::value_type::first);
  }

  Attempt attempt(const Pick& pick) {
    if (const auto found = known(pick); found != tried_.end()) return found->second;
    return tried_.emplace_back(pick, search_.attempt(pick)).second;
  }

  /// A machine's speed drifts, and one lucky time would otherwise end the search.
  double time_best_again() {
    const Attempt again = search_.attempt(best_);
    known(best_)->second.seconds = again.seconds;
    return again.seconds;
  }

  /// The error as a share of what is allowed.
  double excess(const Pick& pick) {
    return attempt(pick).error / (share_of_target * search_.target);
  }

  void repeat_while_gaining(const std::vector<Move>& moves,
                            const std::function<void(const Pick&)>& consider) {
    for (bool gained = true; gained;) {
      gained = false;
      for (const Move& move : moves) {
        while (has_time()) {
          const Pick before = best_;
          consider(move(before));
          if (best_ == before) break;
          gained = true;
        }
      }
    }
  }

  void refine_until_met() {
    for (int round = 0; excess(best_) > 1; ++round) {
      if (round == 12) throw Error("the search found no settings that meet the target");
      best_ = with_tolerance_scaled(with_steps_scaled(best_, 1.1), 0.3);
      ++best_.steps;
      if (excess(best_) > 1) best_ = with_grid_scaled(best_, 1.04);
    }
  }

  /// A pick that meets the target, with as few steps as still do.
  Pick shortened(Pick pick) {
    while (pick.steps > 1 && has_time()) {
      // As if all of the error were from the steps.
      const double factor = std::pow(excess(pick), 1.0 / pick.time_order);
      Pick fewer = with_steps_scaled(pick, std::clamp(factor, 0.5, 0.96));
      if (excess(fewer) > 1) fewer = with_steps_scaled(pick, 0.96);
      if (excess(fewer) > 1) break;
      pick = fewer;
    }
    return pick;
  }

  void try_neighbour(Pick pick) {
    if (known(pick) != tried_.end() || std::isinf(excess(pick))) return;
    const double saving = time_best_again() / attempt(pick).seconds;
    if (excess(pick) > 1) {
      // It may spend on steps what it saves elsewhere, if those could be enough.
      if (std::pow(saving, 2 * pick.time_order) < excess(pick)) return;
      pick = with_steps_scaled(pick, saving);
      if (excess(pick) > 1) return;
    }
    pick = shortened(pick);
    if (attempt(pick).seconds < least_gain * attempt(best_).seconds) best_ = pick;
  }

  const Search& search_;
  Pick best_;
  Tried tried_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace

Pick search_from(const Pick& start, const Search& search) {
  Descent descent(search, start);
  return search.method == Method::penalty ? descent.best_walls() : descent.fastest();
}

}  // namespace slant::bench::accuracy
