#pragma once

#include <array>
#include <vector>

#include "kgs/system.hpp"

namespace slant::kgs {

/// A part of a field that oscillates at one frequency.
struct Mode {
  double frequency;  ///< Never negative.
  double weight;     ///< Its squared 2-norm, over the field's.
};

using Spectrum = std::vector<Mode>;

/// The share of a field that oscillates.
double swing_of(const Spectrum& spectrum);

/// How fast the fields move. The errors of time stepping follow from this.
struct Spectra {
  Spectrum psi{};
  Spectrum phi{};
  Spectrum phi_t{};

  /// One over the time in which the change in phi turns psi by about a radian.
  double drift = 0;

  std::array<const Spectrum*, 3> all() const { return {&psi, &phi, &phi_t}; }
};

/// A few steps of Lanczos's process for each field, with the operators as they are now: as many as
/// the error of `time_order` needs. It overwrites the
/// workspace.
Spectra measure_spectra(System& system, int time_order);

}  // namespace slant::kgs
