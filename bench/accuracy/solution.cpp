#include "accuracy/solution.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

namespace slant::bench::accuracy {
namespace {

double coordinate(const kgs::Axis& axis, Index j) {
  return axis.first + static_cast<double>(j) * axis.spacing;
}

/// The periodic sinc function of n points, at a distance in spacings.
double cardinal(Index n, double distance) {
  const auto period = static_cast<double>(n);
  const double angle = std::numbers::pi * std::remainder(distance, period);
  if (angle == 0) return 1;
  const double slow = n % 2 == 0 ? std::tan(angle / period) : std::sin(angle / period);
  return std::sin(angle) / (period * slow);
}

/// Resamples the slowest axis, and makes it the fastest.
template <class T>
std::vector<T> resample_and_rotate(const std::vector<T>& field, const kgs::Axis& from,
                                   const kgs::Axis& to) {
  const Index lines = std::ssize(field) / from.points;
  std::vector<T> result(static_cast<std::size_t>(lines * to.points));
#pragma omp parallel for
  for (Index i = 0; i < to.points; ++i) {
    std::vector<T> sums(static_cast<std::size_t>(lines));
    const double place = (coordinate(to, i) - from.first) / from.spacing;
    for (Index j = 0; j < from.points; ++j) {
      const double weight = cardinal(from.points, place - static_cast<double>(j));
      const T* values = field.data() + j * lines;
      for (std::size_t line = 0; line < sums.size(); ++line) sums[line] += weight * values[line];
    }
    for (Index line = 0; line < lines; ++line) {
      result[static_cast<std::size_t>(line * to.points + i)] = sums[static_cast<std::size_t>(line)];
    }
  }
  return result;
}

template <class T>
double field_error(const std::vector<T>& found, const std::vector<T>& expected,
                   const std::vector<bool>& counted) {
  double error_sum = 0;
  double error_peak = 0;
  double sum = 0;
  double peak = 0;
  for (std::size_t i = 0; i < counted.size(); ++i) {
    if (!counted[i]) continue;
    const double error = std::norm(found.at(i) - expected.at(i));
    error_sum += error;
    error_peak = std::max(error_peak, error);
    sum += std::norm(expected[i]);
    peak = std::max(peak, std::norm(expected[i]));
  }
  if (std::isnan(error_sum / sum)) return std::numeric_limits<double>::infinity();
  return std::sqrt(std::max(error_sum / sum, error_peak / peak));
}

}  // namespace

std::vector<Point> points_of(const Axes& axes) {
  std::vector<Point> points(1);
  for (std::size_t d = 0; d < axes.size(); ++d) {
    std::vector<Point> more;
    more.reserve(points.size() * static_cast<std::size_t>(axes[d].points));
    for (Point point : points) {
      for (Index j = 0; j < axes[d].points; ++j) {
        point[d] = coordinate(axes[d], j);
        more.push_back(point);
      }
    }
    points = std::move(more);
  }
  return points;
}

Solution interpolate(const Solution& periodic, const Axes& axes) {
  Solution result{axes, periodic.psi, periodic.phi};
  for (std::size_t d = 0; d < axes.size(); ++d) {
    result.psi = resample_and_rotate(result.psi, periodic.axes.at(d), axes[d]);
    result.phi = resample_and_rotate(result.phi, periodic.axes.at(d), axes[d]);
  }
  return result;
}

double relative_error(const Solution& found, const Solution& expected,
                      const std::function<bool(const Point&)>& counts) {
  std::vector<bool> counted;
  for (const Point& x : points_of(expected.axes)) counted.push_back(!counts || counts(x));
  return std::max(field_error(found.psi, expected.psi, counted),
                  field_error(found.phi, expected.phi, counted));
}

}  // namespace slant::bench::accuracy
