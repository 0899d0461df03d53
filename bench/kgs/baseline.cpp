#include "kgs/baseline.hpp"

#include "kgs/pointwise.hpp"

namespace slant::bench {

using namespace pointwise;

BaselineKgs::BaselineKgs(const Device& device, const kgs::Options& options,
                         const BaselinePlan& plan, std::vector<Trial>& trials)
    : BaselineKgs(device, options, baseline_matrices(device, options, plan, trials),
                  kgs::initial_fields(options)) {}

BaselineKgs::BaselineKgs(const Device& device, const kgs::Options& options,
                         BaselineMatrices matrices, const kgs::Fields& initial)
    : device_(device),
      options_(options),
      points_(std::ssize(initial.psi)),
      matrices_(std::move(matrices)),
      blas_(peer_blas(device)),
      psi_(device, initial.psi),
      u_(device, psi_.view()),
      wave_{{device, initial.phi}, {device, initial.phi_t}, {device, initial.phi_t}},
      closed_{{device, points_}, {device, points_}, {device, points_}},
      rhs_(device, points_),
      real_gmres_(device, *blas_, points_),
      complex_gmres_(device, *blas_, points_) {}

Iterations BaselineKgs::step() {
  const int phi = steps_ == 0 ? advance_phi(matrices_.half_step, options_.dt / 2, wave_)
                              : advance_phi(matrices_.whole_step, options_.dt, wave_);
  const int psi = advance_psi();
  ++steps_;
  return {psi, phi};
}

kgs::Snapshot BaselineKgs::snapshot() {
  closed_.phi.assign(wave_.phi);
  closed_.v.assign(wave_.v);
  closed_.w.assign(wave_.w);
  if (steps_ > 0) advance_phi(matrices_.half_step, options_.dt / 2, closed_);
  return {static_cast<double>(steps_) * options_.dt, psi_, closed_.phi, closed_.v};
}

int BaselineKgs::advance_phi(const Multiply<double>& matrix, double tau, WaveState& wave) {
  matrices_.b(wave.phi.data(), rhs_.data());
  for_each(device_, points_,
           KleinGordonRhs{plain(psi_.data()), wave.v.data(), tau / 2, options_.coefficients.g,
                          rhs_.data()});
  const int iterations = real_gmres_.solve(matrix, rhs_.data(), wave.w.data(), options_.tolerance,
                                           options_.max_iterations);
  for_each(device_, points_, KleinGordonUpdate{wave.w.data(), tau, wave.phi.data(), wave.v.data()});
  return iterations;
}

int BaselineKgs::advance_psi() {
  matrices_.schroedinger.assemble(wave_.phi.data());
  const int iterations =
      complex_gmres_.solve(matrices_.schroedinger.multiply, psi_.data(), u_.data(),
                           options_.tolerance, options_.max_iterations);
  for_each(device_, points_, SchroedingerUpdate{plain(u_.data()), plain(psi_.data())});
  return iterations;
}

}  // namespace slant::bench
