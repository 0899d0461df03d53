#include "kgs/state.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>

#include "core/checks.hpp"

namespace slant::kgs {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

/// Copies the part of an input that starts at `first`, if there is such an input.
template <class T>
void fetch_finite(const Device& device, const Grid& grid, const char* name,
                  VectorView<const T> input, Index first, std::vector<T>& chunk) {
  if (input.size() == 0) return;
  const bool on_host = input.location().kind == DeviceKind::cpu;
  copy<T>(on_host ? Device::cpu() : device, input.subview(first, std::ssize(chunk)), chunk);
  const auto found = std::ranges::find_if(chunk, [](T value) {
    return !std::isfinite(std::real(value)) || !std::isfinite(std::imag(value));
  });
  if (found == chunk.end()) return;
  throw InvalidArgument(fmt::format("{} has a NaN or an Inf at {}; every value must be finite",
                                    name, grid.describe_point(first + (found - chunk.begin()))));
}

}  // namespace

void check_inputs(const Device& device, const Setup& setup, const Inputs& inputs) {
  const auto check = [&](const char* name, auto input, bool allowed, const char* problems) {
    if (input.size() == 0) return;
    detail::require(allowed, "{} is given, but only the {} problem takes one", name, problems);
    detail::require(input.size() == setup.grid.points(),
                    "{} has {} values, but the grid {} has {} points", name, input.size(),
                    describe_grid(setup.options), setup.grid.points());
    detail::require_on_host_or(name, input, device);
  };
  const bool custom = setup.options.problem == Problem::custom;
  check("psi", inputs.psi, custom, "custom");
  check("phi", inputs.phi, custom, "custom");
  check("phi_t", inputs.phi_t, custom, "custom");
  check("a potential", inputs.potential, !setup.model.exact, "collision or the custom");
}

State::State(const Device& device, Index points, bool has_potential)
    : psi(device, points),
      phi(device, points),
      v(device, points),
      potential(device, has_potential ? points : 0) {}

void State::load(const Setup& setup, const Inputs& inputs) {
  const Device& device = psi.device();
  for (Index first = 0; first < psi.size(); first += host_chunk) {
    const Index count = std::min(host_chunk, psi.size() - first);
    Fields chunk = make_fields(count);
    std::vector<double> external(count);
    setup.sample(first, 0, device.threads(), chunk);
    fetch_finite(device, setup.grid, "psi", inputs.psi, first, chunk.psi);
    fetch_finite(device, setup.grid, "phi", inputs.phi, first, chunk.phi);
    fetch_finite(device, setup.grid, "phi_t", inputs.phi_t, first, chunk.phi_t);
    fetch_finite(device, setup.grid, "the potential", inputs.potential, first, external);
    copy<std::complex<double>>(device, chunk.psi, psi.view().subview(first, count));
    copy<double>(device, chunk.phi, phi.view().subview(first, count));
    copy<double>(device, chunk.phi_t, v.view().subview(first, count));
    if (potential.size() > 0)
      copy<double>(device, external, potential.view().subview(first, count));
  }
}

// A wave with kh radians between points has second differences 2 sin(kh / 2) times its first ones.
// The stencils are off by (kh)² / 12 and (kh)^4 / 90 for it.
Resolution State::resolution(const Setup& setup, detail::Reducer& reducer) const {
  constexpr double turn = 2 * std::numbers::pi;
  constexpr double error = 0.02;
  const double widest =
      setup.options.order == 2 ? std::sqrt(12 * error) : std::pow(90 * error, 0.25);
  // Along an axis where a field is uniform, its differences are the solver's noise.
  const double noise = std::clamp(1e3 * setup.options.tolerance, 1e-6, 1e-3);

  Resolution worst{"psi", 0, infinity, turn / widest};
  const auto examine = [&](std::string_view field, const double* values, Index size) {
    Index stride = size;
    for (int axis = 0; axis < std::ssize(setup.grid.axes()); ++axis) {
      const Index points = setup.grid.axes()[axis].points;
      stride /= points;
      const auto [squares, first, second] = reducer.run(kernels::Differences{
          size, stride, static_cast<int>(points), setup.grid.is_periodic(), values});
      if (!(first > noise * noise * squares)) continue;
      const double found = turn / (2 * std::asin(std::min(std::sqrt(second / first) / 2, 1.0)));
      if (found < worst.points_per_wavelength) worst = {field, axis, found, worst.points_needed};
    }
  };
  examine("psi", reinterpret_cast<const double*>(psi.data()), 2 * psi.size());
  examine("phi", phi.data(), phi.size());
  return worst;
}

void State::visit(StateVisitor& visitor) {
  const std::size_t bytes = phi.size() * sizeof(double);
  visitor.array("psi", psi.data(), 2 * bytes);
  visitor.array("phi", phi.data(), bytes);
  visitor.array("phi_t", v.data(), bytes);
  if (potential.size() > 0) visitor.array("potential", potential.data(), bytes);
}

}  // namespace slant::kgs
