// Fields on a grid, and their comparison across grids.
#pragma once

#include <array>
#include <complex>
#include <functional>
#include <vector>

#include "slant/kgs.hpp"

namespace slant::bench::accuracy {

using Point = std::array<double, 3>;  ///< 0 beyond the grid's axes.
using Axes = std::vector<kgs::Axis>;

struct Solution {
  Axes axes{};
  std::vector<std::complex<double>> psi{};
  std::vector<double> phi{};
};

/// In the order of a field's values.
std::vector<Point> points_of(const Axes& axes);

/// The trigonometric interpolant of a periodic solution, on another grid.
Solution interpolate(const Solution& periodic, const Axes& axes);

/// For the worse of psi and phi, the greater of the relative errors in the maximum norm and in the
/// 2-norm, over the points that `counts` accepts or, without it, all. Infinite for a NaN.
double relative_error(const Solution& found, const Solution& expected,
                      const std::function<bool(const Point&)>& counts = {});

}  // namespace slant::bench::accuracy
