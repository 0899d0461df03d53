#pragma once

#include <utility>

#include "kgs/start.hpp"

namespace slant::kgs {

/// Finds the settings that give `options.accuracy`, of those that are left open, and the errors
/// that they leave. Runs with longer steps, and one with another stencil, measure the errors; their
/// orders say how much finer the real run must be.
std::pair<Options, MeasuredErrors> run_trials(const Device& device, const Options& options,
                                              const Inputs& inputs);

}  // namespace slant::kgs
