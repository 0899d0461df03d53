#include "support/plain_kgs.hpp"

#include "support/scalars.hpp"

namespace slant::test {
namespace {

Index point_count(const kgs::Options& options) {
  Index count = 1;
  for (const Index points : options.grid) count *= points;
  return count;
}

Values solve(const Csr& a, const Values& b) {
  return plain_gmres(a, b, 50, 1e-15, 200).x;
}

}  // namespace

Csr plain_laplacian(const kgs::Options& options) {
  const Index reach = std::max(options.order, 2) / 2;
  const auto factorial = [](Index n) { return std::tgamma(static_cast<double>(n + 1)); };
  std::vector<double> weights(reach + 1);
  for (Index k = 1; k <= reach; ++k) {
    weights[k] = (k % 2 == 1 ? 2 : -2) * std::pow(factorial(reach), 2) /
                 (static_cast<double>(k * k) * factorial(reach - k) * factorial(reach + k));
    weights[0] -= 2 * weights[k];
  }
  const std::vector<kgs::Axis> axes = kgs::axes(options);
  const Index size = point_count(options);
  Csr l{size, size};
  for (Index row = 0; row < size; ++row) {
    Index stride = size;
    for (const auto& [n, first, h] : axes) {
      stride /= n;
      const Index here = row / stride % n;
      for (Index distance = -reach; distance <= reach; ++distance) {
        Index there = here + distance;
        double weight = weights[std::abs(distance)] / (h * h);
        if (options.boundary == kgs::Boundary::periodic) {
          there = (there + n) % n;
        } else {
          // The field is odd about each wall, and so has twice the box for its period.
          const Index period = 2 * (n + 1);
          const Index from_wall = (there + 1 + period) % period;
          if (from_wall % (n + 1) == 0) continue;
          there = (from_wall <= n ? from_wall : period - from_wall) - 1;
          weight = from_wall <= n ? weight : -weight;
        }
        l.columns.push_back(static_cast<std::int32_t>(row + (there - here) * stride));
        l.values.emplace_back(weight);
      }
    }
    l.row_offsets.push_back(std::ssize(l.values));
  }
  return canonical(l);
}

std::vector<std::vector<double>> grid_points(const kgs::Options& options) {
  const std::vector<kgs::Axis> axes = kgs::axes(options);
  std::vector<std::vector<double>> points(point_count(options));
  for (Index i = 0; i < std::ssize(points); ++i) {
    Index stride = std::ssize(points);
    for (const auto& [n, first, h] : axes) {
      stride /= n;
      const Index j = i / stride % n;
      points[i].push_back(first + static_cast<double>(j) * h);
    }
  }
  return points;
}

PlainKgs::PlainKgs(const kgs::Options& options)
    : PlainKgs(options, kgs::initial_fields(options), {}) {}

PlainKgs::PlainKgs(const kgs::Options& options, const kgs::Fields& start,
                   const std::vector<double>& potential)
    : psi(start.psi),
      phi(widen(start.phi)),
      phi_t(widen(start.phi_t)),
      options_(options),
      potential_(widen(potential)),
      laplacian_(plain_laplacian(options)) {
  potential_.resize(psi.size());
  const kgs::Coefficients& e = options.coefficients;
  b_ = plus_diagonal(-e.c * e.c, laplacian_, Values(psi.size(), e.m * e.m));
}

void PlainKgs::run(int steps) {
  for (int step = 0; step < steps; ++step) {
    klein_gordon_substep(step == 0 ? options_.dt / 2 : options_.dt.length());
    schroedinger_substep();
  }
  klein_gordon_substep(options_.dt / 2);
}

kgs::Invariants PlainKgs::invariants() const {
  double volume = 1;
  for (const kgs::Axis& axis : kgs::axes(options_)) volume *= axis.spacing;
  const double a = options_.coefficients.a;
  const Complex energy = -a * dot(psi, product(laplacian_, psi)) + 0.5 * dot(phi_t, phi_t) +
                         0.5 * dot(phi, product(b_, phi)) - dot(felt(), density());
  return {volume * dot(psi, psi).real(), volume * energy.real()};
}

void PlainKgs::klein_gordon_substep(double tau) {
  const Values force = combine(options_.coefficients.g, density(), -1, product(b_, phi));
  const Values w = solve(plus_diagonal(tau * tau / 4, b_, Values(phi.size(), 1)),
                         combine(1, phi_t, tau / 2, force));
  phi = combine(1, phi, tau, w);
  phi_t = combine(2, w, -1, phi_t);
}

void PlainKgs::schroedinger_substep() {
  const Csr h = plus_diagonal(options_.coefficients.a, laplacian_, felt());
  const Values u = solve(plus_diagonal({0, -options_.dt / 2}, h, Values(psi.size(), 1)), psi);
  psi = combine(2, u, -1, psi);
}

Values PlainKgs::felt() const {
  return combine(options_.coefficients.g, phi, -1, potential_);
}

Values PlainKgs::density() const {
  Values rho = psi;
  for (Complex& value : rho) value = std::norm(value);
  return rho;
}

}  // namespace slant::test
