#pragma once

// The pointwise parts of a Klein-Gordon-Schrödinger step. v is phi's time derivative.

#include "common/laplacian.hpp"
#include "common/sums.hpp"

namespace slant::kernels {

/// out = v + weight |psi|² - pull phi: the wave's right-hand side, less its Laplacian term.
struct WaveSource {
  Index size;
  double weight;
  double pull;
  const Complex<double>* psi;
  const double* phi;
  const double* v;
  double* out;

  SLANT_INLINE void operator()(Index i) const {
    out[i] = v[i] + weight * add_real_dot(psi[i], psi[i], 0) - pull * phi[i];
  }
};

/// Moves the wave on by tau, given its mean velocity w. The outputs may be the inputs.
struct AdvanceWave {
  Index size;
  double tau;
  const double* w;
  const double* phi;
  const double* v;
  double* next_phi;
  double* next_v;

  SLANT_INLINE double operator()(Index i) const {
    const double mean_velocity = w[i];
    const double moved = phi[i] + tau * mean_velocity;
    next_v[i] = 2 * mean_velocity - v[i];
    next_phi[i] = moved;
    return moved;
  }
};

/// The same, and assembles H = a L + g diag(phi) in place from the new phi.
struct AdvanceWaveAndAssemble {
  Index size;
  AdvanceWave advance;
  double a;
  double g;
  DiagonalView<double> laplacian;
  Index laplacian_main;  ///< The rank of L's main diagonal, for where that is constant.
  DiagonalView<double> hamiltonian;

  SLANT_INLINE void operator()(Index i) const {
    const double* stored = laplacian.main_diagonal(i);
    const double centre = stored != nullptr ? *stored : laplacian.constants[laplacian_main];
    double* slot = hamiltonian.main_diagonal(i);
    *slot = a * centre + g * advance(i);
  }
};

/// The same for a format that takes its main diagonal as a vector.
struct AdvanceWaveToDiagonal {
  Index size;
  AdvanceWave advance;
  double a;
  double g;
  AssembleLaplacian laplacian;
  double* diagonal;

  SLANT_INLINE void operator()(Index i) const {
    diagonal[i] = a * laplacian.centre(i) + g * advance(i);
  }
};

/// Sums: the mass, the wave's energy without its gradient, and the coupling's energy.
struct PointwiseInvariants {
  static constexpr int sum_count = 3;

  Index size;
  double g;
  double m;
  const Complex<double>* psi;
  const double* phi;
  const double* v;
  Sums sums{};

  SLANT_INLINE void operator()(Index i, double* sum) const {
    const double density = add_real_dot(psi[i], psi[i], 0);
    sum[0] += density;
    sum[1] += 0.5 * (v[i] * v[i] + m * m * phi[i] * phi[i]);
    sum[2] -= g * phi[i] * density;
  }
};

}  // namespace slant::kernels
