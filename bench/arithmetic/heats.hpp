// Finds the fastest correct entrant in few runs, since one run can take seconds.
#pragma once

#include <optional>

#include "harness/row.hpp"
#include "peers/arithmetic.hpp"

namespace slant::bench {

using Judge = std::function<bool(const Outcome&)>;

struct Finalist {
  std::string name;
  Computation compute;
  double seconds = 0;
  Figures library_seconds{};  ///< The best time of each library that gave the right answer.
};

/// Checks each entrant, and runs those near the lead again. Adds a trial for each, with its best
/// time. Nothing if all fail.
std::optional<Finalist> hold_heats(const Device& device, const std::vector<Entrant>& entrants,
                                   const Judge& is_right, std::vector<Trial>& trials);

}  // namespace slant::bench
