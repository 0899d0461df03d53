#pragma once

// Whether a generated kernel can repay its making. These are estimates for a card like the H100;
// a timed trial has the last word.

#include <algorithm>

#include "core/machine.hpp"
#include "select/generator/trial.hpp"

namespace slant::detail {

class Payback {
public:
  Payback(Index product_bytes, Index expected_products)
      : product_seconds_(gpu_machine.pass_seconds(static_cast<double>(product_bytes))),
        products_(static_cast<double>(expected_products)) {}

  /// Enough launches for a round to stand out from the noise of its events.
  int trial_repeats() const {
    return std::max(static_cast<int>(round_seconds / product_seconds_), 1);
  }

  /// `share` is the part of the work that the generated code takes. The saving is only hoped for,
  /// and the search of the caches often finds nothing, so it must be twice the cost.
  bool repays_loading(double share) const { return saving(share) >= 2 * loading(); }

  bool repays_compiling(double share, Index terms) const {
    return saving(share) >=
           loading() + compile_seconds + static_cast<double>(terms) * compile_seconds_per_term;
  }

private:
  static constexpr double hoped_gain = 0.2;
  static constexpr double round_seconds = 5e-5;
  static constexpr double load_seconds = 0.05;
  static constexpr double compile_seconds = 0.2;
  static constexpr double compile_seconds_per_term = 0.015;

  double saving(double share) const { return products_ * product_seconds_ * hoped_gain * share; }
  double loading() const {
    return load_seconds + 2 * trial_rounds * trial_repeats() * product_seconds_;
  }

  double product_seconds_;
  double products_;
};

}  // namespace slant::detail
