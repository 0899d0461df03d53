#include "kgs/composition.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace slant::kgs {
namespace {

constexpr std::array whole{1.0};

// Suzuki, Phys. Lett. A 146 (1990). The share at each end is 1 / (4 - 4^(1/3)).
constexpr double end_share = 0.41449077179437573714;
constexpr std::array five{end_share, end_share, 1 - 4 * end_share, end_share, end_share};

// Kahan and Li, Math. Comp. 66 (1997), their s9odr6a.
constexpr std::array nine{0.39216144400731413928,  0.33259913678935943860, -0.70624617255763935981,
                          0.08221359629355080023,  0.79854399093482996340, 0.08221359629355080023,
                          -0.70624617255763935981, 0.33259913678935943860, 0.39216144400731413928};

}  // namespace

std::span<const double> stage_shares(int time_order) {
  if (time_order == 2) return whole;
  return time_order == 4 ? std::span<const double>(five) : nine;
}

// A composed stage has a second solve for phi, and longer steps need more iterations.
double step_cost(int time_order) {
  return time_order == 2 ? 1 : time_order == 4 ? 6.25 : 13;
}

// A stage turns the mode by 2 atan(share angle / 2), and the series' lower powers cancel.
double phase_lag(int time_order, double angle) {
  const double half = angle / 2;
  if (time_order == 2 && half >= 1e-2) return 2 * (half - std::atan(half));
  double leading = 0;
  for (const double share : stage_shares(time_order)) leading += std::pow(share, time_order + 1);
  return 2 * half *
         std::min(std::abs(leading) * std::pow(half, time_order) / (time_order + 1), 1.0);
}

}  // namespace slant::kgs
