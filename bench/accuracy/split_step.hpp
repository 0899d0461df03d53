// Fourier split-step for the KGS equations, on FFTW.
#pragma once

#include <memory>

#include "accuracy/solution.hpp"

namespace slant::bench::accuracy {

inline constexpr const char* missing_split_step_note =
    "FFTW is missing, so there is no split-step peer and the reference is slant's own; run "
    "bench/install-peers.sh";

/// An empty array is a term that is absent.
struct PeriodicProblem {
  Axes axes{};
  kgs::Coefficients coefficients{};  ///< Only a, g, c and m count.
  kgs::Fields start{};
  std::vector<double> potential{};
  std::vector<double> meson_potential{};  ///< Added to m².
  std::vector<double> coupling_sign{};    ///< Multiplies g.
};

struct SplitStepPlan {
  double dt = 0;
  int time_order = 4;  ///< 2 is Strang's splitting; 4 and 6 are Blanes and Moan's.
  int threads = 1;
  bool padded = false;  ///< Keeps rows of 2^k points from sharing cache sets.
};

/// Its plans and tables are made with it.
class SplitStep {
public:
  virtual ~SplitStep() = default;

  /// From the start, each time.
  virtual void run(Index steps) = 0;
  virtual Solution solution() const = 0;
};

// These two are in `peers/peer.cpp`, which knows what was built.
bool has_split_step();

/// The problem must outlive it.
std::unique_ptr<SplitStep> make_split_step(const PeriodicProblem& problem,
                                           const SplitStepPlan& plan);

std::unique_ptr<SplitStep> make_fftw_split_step(const PeriodicProblem& problem,
                                                const SplitStepPlan& plan);

}  // namespace slant::bench::accuracy
