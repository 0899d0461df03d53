#pragma once

#include <string>
#include <vector>

#include "slant/kgs.hpp"

namespace slant::bench::accuracy {

enum class Method {
  slant,
  released,    ///< Another build, with only the options that the release has.
  split_step,  ///< In a masked domain, on its mirror images.
  penalty,     ///< Split-step, with a potential for the walls.
};

/// The settings of one run. A method ignores those that it does not have.
struct Pick {
  std::vector<Index> grid{};
  int time_order = 0;
  Index steps = 0;
  int order = 0;
  double tolerance = 0;
  kgs::Preconditioner preconditioner = kgs::Preconditioner::automatic;

  // In units of the grid's spacing: how far a field reaches into a penalty potential, and how far
  // inside the wall that starts.
  double penetration = 0;
  double inset = 0;

  friend bool operator==(const Pick&, const Pick&) = default;
};

/// For people, such as "96x80, orders 12 and 4, 100 steps, tolerance 1e-08".
std::string describe(Method method, const Pick& pick);

/// The fastest that the search has found. Throws `Error` if there is none.
Pick kept_pick(std::string_view problem, double target, Method method);

/// A line of the table in `kept_picks.cpp`.
std::string kept_line(std::string_view problem, double target, Method method, const Pick& pick);

}  // namespace slant::bench::accuracy
