#pragma once

#include <span>

namespace slant::kgs {

/// The lengths of a step's stages, as shares of it. They are symmetric and add up to 1.
std::span<const double> stage_shares(int time_order);

/// What a step costs, in steps of order 2.
double step_cost(int time_order);

/// By how much a step falls behind a mode that it should turn by `angle`.
double phase_lag(int time_order, double angle);

}  // namespace slant::kgs
