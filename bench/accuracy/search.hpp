#pragma once

#include <functional>

#include "accuracy/pick.hpp"

namespace slant::bench::accuracy {

struct Attempt {
  double error = 0;  ///< Infinite for settings that are refused or fail.
  double seconds = 0;
};

struct Search {
  Method method = Method::slant;
  double target = 0;
  bool square_grid = false;
  double seconds =
      0;  ///< After this long, it ends as soon as it has settings that meet the target.
  std::function<Attempt(const Pick&)> attempt{};
};

/// Refines the start until it meets the target, and then takes each neighbour that meets it sooner
/// with its own fewest steps, until there is none.
///
/// A penalty potential is far from any target. It keeps its grid and steps, and gets the walls that
/// give the least error.
Pick search_from(const Pick& start, const Search& search);

}  // namespace slant::bench::accuracy
