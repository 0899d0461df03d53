#include "accuracy/problems.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "slant/error.hpp"

namespace slant::bench::accuracy {
namespace {

constexpr double half_box = 10;  // Of a custom problem.

auto packet(const Point& centre, const Point& momentum) {
  return [=](const Point& x) {
    const double dx = x[0] - centre[0];
    const double dy = x[1] - centre[1];
    return std::polar(2 * std::exp(-(dx * dx + dy * dy) / 2),
                      momentum[0] * x[0] + momentum[1] * x[1]);
  };
}

/// Across the box from x = 2, with edges that rise as tanh(x / edge).
auto ridge(double height, double width, double edge) {
  return [=](const Point& x) {
    return height / 2 * (std::tanh((x[0] - 2) / edge) - std::tanh((x[0] - 2 - width) / edge));
  };
}

/// How far a point of the box lies beyond the triangle's walls, where the box is periodic.
double depth_in_walls(const Point& x) {
  const double beyond_diagonal = (x[0] + x[1]) / std::numbers::sqrt2;
  if (beyond_diagonal < 0) return std::max({beyond_diagonal, -half_box - x[0], -half_box - x[1]});
  return std::min({beyond_diagonal, half_box - x[0], half_box - x[1]});
}

/// Eight mirror images of the triangle tile a periodic box of twice the side. This takes a point of
/// that box to the triangle, and returns the sign of its image.
double fold_into_triangle(Point& x) {
  double sign = 1;
  for (std::size_t d = 0; d < 2; ++d) {
    if (x[d] <= half_box) continue;
    x[d] = 2 * half_box - x[d];
    sign = -sign;
  }
  if (x[0] + x[1] <= 0) return sign;
  x = {-x[1], -x[0], 0};
  return -sign;
}

void add_start(kgs::Fields& start, std::complex<double> psi, double sign = 1) {
  start.psi.push_back(sign * psi);
  start.phi.push_back(sign * std::norm(psi) / 2);
  start.phi_t.push_back(0);
}

}  // namespace

Problem problem_named(std::string_view name) {
  using enum kgs::Problem;
  const auto head_on = packet({-4, 0}, {3, 0});
  const double incentre = half_box * (1 - std::numbers::sqrt2);
  const std::vector<Problem> problems{
      {"plane", plane, {{16, 16}, 6, 200}, {{12, 12}, 6, 150}},
      {"soliton", soliton, {{640}, 6, 200}, {{512}, 6, 150}},
      {"cnoidal", cnoidal, {{80, 160}, 6, 80}, {{64, 128}, 6, 64}},
      {"collision", collision, {{160, 160}, 6, 100}, {{144, 144}, 6, 80}},
      {"collision-3d", collision, {{96, 96, 96}, 6, 24}, {{80, 80, 80}, 6, 20}},
      {"barrier",
       custom,
       {{640, 64}, 4, 2200},
       {{576, 56}, 4, 1800},
       head_on,
       ridge(10, 0.25, 0.05)},
      {"wall", custom, {{448, 64}, 6, 900}, {{384, 56}, 6, 700}, head_on, ridge(1000, 1, 0.1)},
      {.name = "triangle",
       .reference = {{400, 400}, 4, 300},
       .check = {{320, 320}, 4, 200},
       .psi = packet({incentre, incentre}, {2, 1}),
       .triangle = true}};
  const auto found = std::ranges::find(problems, name, &Problem::name);
  if (found == problems.end()) throw Error("there is no problem " + std::string(name));
  return *found;
}

bool inside_triangle(const Point& x) {
  constexpr double rounding = 1e-9;  // Grid points lie on the walls.
  return std::min({x[0] + half_box, x[1] + half_box, -x[0] - x[1]}) > rounding;
}

kgs::Options options_on(const Problem& problem, const std::vector<Index>& grid) {
  return {.problem = problem.kind,
          .grid = grid,
          .boundary = problem.triangle ? kgs::Boundary::dirichlet : kgs::Boundary::periodic,
          .horizon = problem.horizon};
}

kgs::Inputs SlantArrays::inputs() const {
  return {.psi = start.psi, .phi = start.phi, .potential = potential, .mask = mask};
}

SlantArrays slant_arrays(const Problem& problem, const kgs::Options& options) {
  SlantArrays arrays;
  if (problem.kind != kgs::Problem::custom) return arrays;
  for (const Point& x : points_of(kgs::axes(options))) {
    const bool inside = !problem.triangle || inside_triangle(x);
    add_start(arrays.start, inside ? problem.psi(x) : 0);
    if (problem.potential) arrays.potential.push_back(problem.potential(x));
    if (problem.triangle) arrays.mask.push_back(inside ? 1 : 0);
  }
  return arrays;
}

PeriodicProblem periodic_form(const Problem& problem, Method method, const Pick& pick) {
  const kgs::Options options{.problem = problem.kind, .grid = pick.grid};
  PeriodicProblem form{.axes = kgs::axes(options)};
  if (problem.kind != kgs::Problem::custom) {
    form.start = kgs::initial_fields(options);
    return form;
  }

  const bool mirrored = problem.triangle && method == Method::split_step;
  if (mirrored) {
    for (kgs::Axis& axis : form.axes) axis.spacing *= 2;
  }
  const double h = form.axes.front().spacing;
  for (Point x : points_of(form.axes)) {
    const double sign = mirrored ? fold_into_triangle(x) : 1;
    add_start(form.start, problem.psi(x), sign);
    if (mirrored) form.coupling_sign.push_back(sign);
    if (problem.potential) form.potential.push_back(problem.potential(x));
    if (method != Method::penalty) continue;

    // It rises over one spacing, so that it can start between two points.
    const double share = std::clamp(depth_in_walls(x) / h + pick.inset + 0.5, 0.0, 1.0);
    const double squared_decay = share / std::pow(pick.penetration * h, 2);
    form.potential.push_back(form.coefficients.a * squared_decay);
    form.meson_potential.push_back(std::pow(form.coefficients.c, 2) * squared_decay);
  }
  return form;
}

}  // namespace slant::bench::accuracy
