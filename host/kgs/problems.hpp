#pragma once

#include <functional>

#include "kgs/grid.hpp"

namespace slant::kgs {

struct PointValues {
  std::complex<double> psi;
  double phi;
  double phi_t;
};

/// A built-in problem, or the zeros that a custom one starts from.
struct Model {
  Interval box;  ///< On every axis.
  bool exact;    ///< Whether `at` holds for all times, and not only for 0.
  std::function<PointValues(const Point& x, double time)> at;
};

bool has_damping(const Options& options);

/// Throws `InvalidArgument` where the problem does not exist for these options.
Model make_model(const Options& options);

}  // namespace slant::kgs
