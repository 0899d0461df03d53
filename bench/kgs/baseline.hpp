// The KGS scheme on the vendor libraries, with GMRES(30) from the previous step's u and w.
#pragma once

#include "kgs/baseline_matrices.hpp"

namespace slant::bench {

struct Iterations {
  int psi = 0;
  int phi = 0;
};

/// For periodic grids of order 2.
class BaselineKgs {
public:
  /// Adds the trials of the peer's configurations to `trials`.
  BaselineKgs(const Device& device, const kgs::Options& options, const BaselinePlan& plan,
              std::vector<Trial>& trials);

  /// The configuration that multiplies in the Schrödinger solve.
  const std::string& configuration() const noexcept { return matrices_.schroedinger.name; }

  Iterations step();

  /// Closes the half step on a copy. Valid until the next call of either function.
  kgs::Snapshot snapshot();

private:
  struct WaveState {
    Vector<double> phi;
    Vector<double> v;
    Vector<double> w;
  };

  BaselineKgs(const Device& device, const kgs::Options& options, BaselineMatrices matrices,
              const kgs::Fields& initial);

  int advance_phi(const Multiply<double>& matrix, double tau, WaveState& wave);
  int advance_psi();

  Device device_;
  kgs::Options options_;
  Index points_;
  Index steps_ = 0;
  BaselineMatrices matrices_;
  std::unique_ptr<Blas> blas_;
  Vector<Complex> psi_;
  Vector<Complex> u_;
  WaveState wave_;
  WaveState closed_;
  Vector<double> rhs_;
  BaselineGmres<double> real_gmres_;
  BaselineGmres<Complex> complex_gmres_;
};

}  // namespace slant::bench
