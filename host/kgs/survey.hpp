#pragma once

#include <array>
#include <optional>

#include "kgs/roughness.hpp"
#include "kgs/system.hpp"

namespace slant::kgs {

/// How the fields lie on the grid at one time.
struct Survey {
  Roughness roughness;
  Resolution resolution{};

  /// For each axis, psi's and then phi's greatest size at its ends, over their greatest anywhere.
  std::array<std::array<double, 2>, 3> edges{};

  /// For psi and for phi: the mean of its square, over the greatest.
  std::array<double, 2> filling{};
};

/// One pass over the fields for each axis.
Survey survey_grid(System& system);

/// What a run's surveys have shown.
class SurveyLog {
public:
  explicit SurveyLog(const Setup& setup) : order_(setup.options.order), roughness_(setup) {}

  /// Learns from the first which fields are packets, and so can be said to reach an edge.
  void start(const Setup& setup, const Survey& first, double time);

  /// From the next survey on, this share of phi is in waves. The rest only follows psi.
  void weigh_phi(double share) { phi_share_ = share; }

  void add(const Survey& survey, double time);

  /// The lag that the waves have gathered, as a share of the field that has more.
  double error() const;
  double sampling_error() const { return roughness_.sampling_error(last_time_); }
  bool suffices() const;

  /// The first that fell short, or else the last.
  const Resolution& resolution() const noexcept { return resolution_; }
  double resolution_time() const noexcept { return resolution_time_; }
  std::optional<EdgeContact> edge() const;

  void visit(int dimensions, StateVisitor& visitor);

private:
  static constexpr double unwatched = -1;
  static constexpr int none = -1;

  int order_;
  Roughness roughness_;  // Its mean over the run.
  Resolution resolution_{"psi", 0, 0, 0};
  double resolution_time_ = 0;
  double last_time_ = 0;
  std::array<std::array<double, 2>, 3> edges_{};  // Those of the last survey, or `unwatched`.
  int contact_ = none;                            // Twice the axis, and the field.
  double contact_time_ = 0;
  double phi_share_ = 0;
  double mean_phi_share_ = 0;
};

}  // namespace slant::kgs
