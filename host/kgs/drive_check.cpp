#include "kgs/drive_check.hpp"

#include <algorithm>
#include <cmath>

#include "kgs/composition.hpp"
#include "kgs/time_error.hpp"

namespace slant::kgs {
namespace {

struct Node {
  double place;
  double weight;
};

// Lobatto's rule, of order 8. Its ends are moved in, so that a jump between two steps is in
// neither.
constexpr std::array<Node, 5> lobatto{{{1e-9, 1.0 / 20},
                                       {0.17267316464601143, 49.0 / 180},
                                       {0.5, 16.0 / 45},
                                       {0.82732683535398857, 49.0 / 180},
                                       {1 - 1e-9, 1.0 / 20}}};

}  // namespace

double drive_defect(System& system, double time, double length) {
  const Options& options = system.options();
  const VectorView<double> values = system.scratch<double>(2);
  const VectorView<double> missed = system.scratch<double>(3);
  double kept = 0;
  const auto add = [&](double place, double weight) {
    system.sample_drive(time + place * length, values);
    axpby<double>(system.device(), weight, values, std::exchange(kept, 1), missed);
  };
  double reached = 0;
  for (const double share : stage_shares(options.time_order)) {
    add(reached + share / 2, share);
    reached += share;
  }
  // An accuracy may choose long steps, which must not pass over a pulse.
  const double longest = options.accuracy > 0 ? options.horizon / least_steps_ahead : length;
  const auto panels =
      static_cast<int>(std::clamp(std::ceil(length / longest), 1.0, least_steps_ahead));
  for (int panel = 0; panel < panels; ++panel) {
    for (const auto [place, weight] : lobatto) add((panel + place) / panels, -weight / panels);
  }
  const auto [mass, of_missed, of_values] = system.reducer.run(kernels::FeltSquares{
      system.points(), detail::lower(system.state.psi.data()), missed.data(), values.data()});
  const double beyond_rounding = std::sqrt(of_missed / mass) - 1e-13 * std::sqrt(of_values / mass);
  return beyond_rounding > 0 ? beyond_rounding * length : 0;
}

}  // namespace slant::kgs
