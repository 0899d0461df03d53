// A user's own time loop: i psi_t = H psi, with H = -aL + diag(V(x, t) - i W(x)).
#pragma once

#include "harness/array.hpp"
#include "kgs/stepper.hpp"
#include "slant/tgmres.hpp"

namespace slant::bench {

/// It takes the collision problem's grid, dt, a and first psi. V is two wells that start as that
/// problem's -phi and pass through each other. With complex entries, W is an absorbing layer;
/// with real ones it is 0. The matrix and the solver get no options and no marks.
template <Scalar Entry>
class CrankNicolson {
public:
  CrankNicolson(const Device& device, const kgs::Options& options);

  /// The residual is by a plain loop, from psi before and after. Only slant's calls are timed.
  StepCost step();

  const TGmresReport& last_report() const noexcept { return report_; }
  Format format() const noexcept { return h_.format(); }
  const Array<Complex>& host_psi() const noexcept { return host_psi_; }

private:
  void set_host_diagonal(double time);
  Matrix<Entry> make_hamiltonian();
  double residual(const Array<Complex>& before, const Array<Complex>& after) const;

  Device device_;
  std::vector<kgs::Axis> axes_;
  double dt_;
  double a_;
  Csr<double> laplacian_;
  Array<Entry> host_diagonal_;
  Array<Complex> host_psi_;

  Matrix<Entry> h_;
  TGmres<Complex> solver_;
  Vector<Complex> psi_;
  TGmresReport report_;
  int steps_ = 0;
};

}  // namespace slant::bench
