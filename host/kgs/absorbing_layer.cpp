#include "kgs/absorbing_layer.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace slant::kgs {
namespace {

/// Manolopoulos's profile (J. Chem. Phys. 117, 2002), which needs no tuning: its pole stops fast
/// waves, and its gentle start reflects little of any that are shorter than the layer. The pole is
/// put just beyond the box, and both ends are rounded off, since a kink would limit the
/// stencil's order. `depth` runs from 0 to 1.
double profile_at(double depth) {
  constexpr double pole = 2.62206;
  const double x = 0.95 * pole * (9 * depth - std::pow(depth, 9)) / 8;
  const double rounding = -std::expm1(-std::pow(depth / 0.2, 4));
  return rounding *
         (4 / ((pole - x) * (pole - x)) + 4 / ((pole + x) * (pole + x)) - 8 / (pole * pole));
}

}  // namespace

Vector<double> layer_profile(const Device& device, const Setup& setup) {
  const Grid& grid = setup.grid;
  const double width = setup.options.absorbing_layer;
  Vector<double> profile(device, width > 0 ? grid.points() : 0);
  for (Index first = 0; first < profile.size(); first += host_chunk) {
    std::vector<double> chunk(std::min(host_chunk, profile.size() - first));
    for (Index i = 0; i < std::ssize(chunk); ++i) {
      const Point x = grid.position(first + i);
      for (int k = 0; k < grid.dimensions(); ++k) {
        const double from_end = std::min(x[k] - grid.side(k).low, grid.side(k).high - x[k]);
        if (from_end < width) chunk[i] += profile_at(1 - from_end / width);
      }
    }
    copy<double>(device, chunk, profile.view().subview(first, std::ssize(chunk)));
  }
  return profile;
}

kernels::Losses losses(const Options& options, const State& state, const Vector<double>& profile) {
  const Coefficients& e = options.coefficients;
  // The wave number of the longest wave that the layer takes.
  const double k = profile.size() > 0 ? 2 * std::numbers::pi / options.absorbing_layer : 0;
  return {e.psi_damping,   e.phi_damping,         if_any(state.imaginary_potential),
          if_any(profile), std::abs(e.a) * k * k, std::abs(Wave(e).c) * k / 2};
}

}  // namespace slant::kgs
