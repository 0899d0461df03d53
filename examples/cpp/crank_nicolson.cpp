// A Crank-Nicolson loop of one's own on T-GMRES, for a wave packet in a trap that is shaken:
//   i psi_t = H(t) psi,    H(t) = -1/2 d²/dx² + x²/2 - x sin 2t
// The packet's centre moves as a classical particle does, which checks the result.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <numbers>
#include <slant/slant.hpp>

namespace {

using Complex = std::complex<double>;

constexpr int points = 320;
constexpr double spacing = 16.0 / points;
constexpr double hopping = -0.5 / (spacing * spacing);
constexpr double dt = 0.01;
constexpr int steps = 100;

double position(int i) {
  return (i - 0.5 * points) * spacing;
}

/// The diagonal is stored as zeros, for each step to fill in.
slant::CsrMatrix<double> pattern_of_h() {
  slant::CsrMatrix<double> csr{.rows = points, .cols = points};
  for (int i = 0; i < points; ++i) {
    for (int j = std::max(i - 1, 0); j <= std::min(i + 1, points - 1); ++j) {
      csr.columns.push_back(j);
      csr.values.push_back(j == i ? 0 : hopping);
    }
    csr.row_offsets.push_back(std::ssize(csr.columns));
  }
  return csr;
}

std::vector<double> diagonal_of_h(double t) {
  std::vector<double> diagonal(points);
  for (int i = 0; i < points; ++i) {
    const double x = position(i);
    diagonal[i] = -2 * hopping + x * x / 2 - x * std::sin(2 * t);
  }
  return diagonal;
}

std::vector<Complex> ground_state() {
  std::vector<Complex> psi(points);
  for (int i = 0; i < points; ++i) {
    psi[i] = std::exp(-position(i) * position(i) / 2) / std::pow(std::numbers::pi, 0.25);
  }
  return psi;
}

}  // namespace

int main() try {
  const slant::Device device = slant::Device::best();
  slant::Matrix<double> h(device, pattern_of_h(), {.varying_diagonals = {0}});
  const std::vector<Complex> start = ground_state();
  slant::Vector<Complex> psi(device, start), b(device, points);

  // (I + i dt/2 H) psi' = (I - i dt/2 H) psi. Neither matrix is formed, and both see updates of H.
  using Operator = slant::LinearOperator<Complex>;
  const Operator right = Operator::shifted(1, {0, -dt / 2}, h);
  slant::TGmres<Complex> solver(Operator::shifted(1, {0, dt / 2}, h));

  for (int step = 0; step < steps; ++step) {
    const std::vector<double> diagonal = diagonal_of_h((step + 0.5) * dt);
    h.update_diagonal(diagonal);
    right.apply(psi, b);
    const slant::TGmresReport report = solver.solve(b, psi);
    if (!report.converged()) throw std::runtime_error("a solve did not converge");
  }

  const double mass = std::pow(psi.norm(), 2) * spacing;
  double centre = 0;
  const std::vector<Complex> end = psi.to_host();
  for (int i = 0; i < points; ++i) centre += position(i) * std::norm(end[i]) * spacing;
  const double exact = (2 * std::sin(steps * dt) - std::sin(2 * steps * dt)) / 3;
  std::printf("centre %.4f (exact %.4f), mass %.8f\n%s\n", centre, exact, mass,
              solver.choice().reason.c_str());
  const bool right_answer = std::abs(centre - exact) < 1e-3 && std::abs(mass - 1) < 1e-7;
  return right_answer ? EXIT_SUCCESS : EXIT_FAILURE;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return EXIT_FAILURE;
}
