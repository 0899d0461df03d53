#include "kgs/problems.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/checks.hpp"

namespace slant::kgs {
namespace {

using detail::require;
using std::numbers::pi;

double square(double x) {
  return x * x;
}
double dot(const Point& a, const Point& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
Point times(double s, const Point& a) {
  return {s * a[0], s * a[1], s * a[2]};
}
std::complex<double> phase(double angle) {
  return {std::cos(angle), std::sin(angle)};
}

Point fitted(Point vector, const Options& options) {
  std::fill(vector.begin() + std::ssize(options.grid), vector.end(), 0);
  return vector;
}

struct Jacobi {
  double sn;
  double cn;
  double dn;
};

/// Jacobi's elliptic functions, by the arithmetic-geometric mean (Abramowitz and Stegun, 16.4).
class EllipticFunctions {
public:
  explicit EllipticFunctions(double parameter) : parameter_(parameter) {
    double geometric = std::sqrt(1 - parameter);
    for (double& ratio : ratios_) {
      const double arithmetic = (mean_ + geometric) / 2;
      ratio = (mean_ - geometric) / 2 / arithmetic;
      geometric = std::sqrt(mean_ * geometric);
      mean_ = arithmetic;
    }
  }

  /// The complete elliptic integral of the first kind.
  double quarter_period() const { return pi / (2 * mean_); }

  Jacobi at(double u) const {
    double amplitude = std::ldexp(mean_ * u, steps);
    for (int n = steps - 1; n >= 0; --n) {
      amplitude = (amplitude + std::asin(ratios_[n] * std::sin(amplitude))) / 2;
    }
    const double sn = std::sin(amplitude);
    return {sn, std::cos(amplitude), std::sqrt(1 - parameter_ * sn * sn)};
  }

private:
  static constexpr int steps = 5;  // Reaches rounding level for parameters up to 0.9.

  double parameter_;
  double mean_ = 1;
  std::array<double, steps> ratios_{};
};

Model collision(const Options& options) {
  const Point r = fitted({2.5, 0.75, 0.25}, options);
  return {{-10, 10}, false, [r](const Point& x, double /*time*/) {
            const auto packet = [&](double side) {
              const Point d{x[0] + side * r[0], x[1] + side * r[1], x[2] + side * r[2]};
              return std::exp(-dot(d, d) / 2) * phase(side * x[0]);
            };
            const std::complex<double> psi = 2.0 * packet(1) + 1.6 * packet(-1);
            return PointValues{psi, std::norm(psi) / 2, 0};
          }};
}

Model plane(const Options& options) {
  const Coefficients e = options.coefficients;
  require(e.m != 0, "the plane problem does not exist for m = 0; give m another value");
  constexpr double amplitude = 0.5;
  constexpr double swing = 0.3;
  const Point k = fitted({1, 2, -1}, options);
  const double mean = e.g * square(amplitude * e.epsilon / e.m);
  const double pace = e.m / square(e.epsilon);
  const double frequency = e.a * dot(k, k) - e.g * mean;
  return {{0, 2 * pi}, true, [=](const Point& x, double t) {
            const double angle =
                dot(k, x) - frequency * t + e.g * swing / pace * std::sin(pace * t);
            return PointValues{amplitude * phase(angle), mean + swing * std::cos(pace * t),
                               -swing * pace * std::sin(pace * t)};
          }};
}

Model soliton(const Options& options) {
  require(options.coefficients == Coefficients{},
          "the soliton problem exists only for the default coefficients a = 0.5, "
          "g = c = m = epsilon = 1");
  constexpr double speed = 0.5;
  constexpr double q = 1 - speed * speed;
  constexpr double half_box = 32;
  return {{-half_box, half_box}, true, [=](const Point& x, double t) {
            // In a long run the soliton leaves the box, and its periodic image enters.
            const double distance = std::remainder(x[0] - speed * t, 2 * half_box);
            const double s = 1 / square(std::cosh(distance / (2 * std::sqrt(q))));
            const double phi = 3 * s / (4 * q);
            const double angle =
                speed * (distance + speed * t) + (q + square(square(speed))) * t / (2 * q);
            return PointValues{
                3 * s / std::sqrt(8 * q) * phase(angle), phi,
                phi * speed / std::sqrt(q) * std::tanh(distance / (2 * std::sqrt(q)))};
          }};
}

Model cnoidal(const Options& options) {
  const Coefficients e = options.coefficients;
  constexpr double mu = 0.5;
  const EllipticFunctions elliptic(mu);
  const Point unit_kappa = times(4 * elliptic.quarter_period(), fitted({1, 2, -1}, options));
  // On a line, the wave with two turns of phase would outrun phi.
  const Point turns = options.grid.size() == 1 ? Point{1, 0, 0} : fitted({2, 1, 1}, options);
  const Point unit_k = times(2 * pi, turns);

  // c² |kappa|² - epsilon² Omega² = d is a quadratic in the square of the box's side.
  const double d = square(e.m / e.epsilon) / (2 * (1 + mu));
  const double linear = square(e.c) * dot(unit_kappa, unit_kappa);
  const double discriminant =
      square(linear) - 4 * d * square(2 * e.a * e.epsilon * dot(unit_k, unit_kappa));
  require(e.a > 0 && e.g != 0 && d > 0 && discriminant >= 0,
          "the cnoidal problem does not exist for a = {}, g = {}, c = {}, m = {}; it needs a > 0, "
          "g and m other than 0, and c large beside a m",
          e.a, e.g, e.c, e.m);
  const double side = std::sqrt((linear + std::sqrt(discriminant)) / (2 * d));

  const Point kappa = times(1 / side, unit_kappa);
  const Point k = times(1 / side, unit_k);
  const double drift = 2 * e.a * dot(k, kappa);
  const double p1 = 6 * e.a * mu * dot(kappa, kappa) / e.g;
  const double p0 = 2 * p1 / (1 + mu);
  const double frequency = e.a * (dot(k, k) + (1 + mu) * dot(kappa, kappa)) - e.g * p0;
  const double amplitude = std::sqrt(6 * d * p1 / e.g);
  return {{0, side}, true, [=](const Point& x, double t) {
            const Jacobi j = elliptic.at(dot(kappa, x) - drift * t);
            return PointValues{amplitude * j.cn * j.dn * phase(dot(k, x) - frequency * t),
                               p0 - p1 * j.sn * j.sn, 2 * p1 * drift * j.sn * j.cn * j.dn};
          }};
}

}  // namespace

bool has_damping(const Options& options) {
  const Coefficients& e = options.coefficients;
  return e.psi_damping > 0 || e.phi_damping > 0 || options.absorbing_layer > 0;
}

Model make_model(const Options& options) {
  if (options.problem == Problem::collision) return collision(options);
  if (options.problem == Problem::custom) {
    return {{-10, 10}, false, [](const Point& /*x*/, double /*time*/) { return PointValues{}; }};
  }
  require(options.box.empty(),
          "the plane, soliton and cnoidal problems exist only in their own boxes; give no box");
  require(options.boundary == Boundary::periodic,
          "the plane, soliton and cnoidal problems are periodic, and do not exist with Dirichlet "
          "walls; use periodic boundaries or the collision problem");
  require(!has_damping(options),
          "the plane, soliton and cnoidal problems do not exist with damping or an absorbing "
          "layer; use the collision problem, or your own fields");
  if (options.problem == Problem::plane) return plane(options);
  return options.problem == Problem::soliton ? soliton(options) : cnoidal(options);
}

}  // namespace slant::kgs
