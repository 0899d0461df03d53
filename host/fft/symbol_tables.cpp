#include "fft/symbol_tables.hpp"

#include <algorithm>
#include <limits>

namespace slant::detail {
namespace {

double largest_size(const std::vector<double>& eigenvalues) {
  return std::abs(std::ranges::max(eigenvalues, {}, [](double x) { return std::abs(x); }));
}

kernels::Complex<float> to_single(std::complex<double> z) {
  return {static_cast<float>(z.real()), static_cast<float>(z.imag())};
}

}  // namespace

SymbolTables::SymbolTables(const std::vector<double>& line_axis,
                           std::span<const std::vector<double>> other_axes, double round_trip)
    : round_trip_(round_trip), unit_(largest_size(line_axis)) {
  for (const std::vector<double>& axis : other_axes) unit_ += largest_size(axis);
  unit_ = std::max(unit_, std::numeric_limits<double>::min());

  along_.reserve(line_axis.size());
  for (const double value : line_axis) along_.push_back(static_cast<float>(value / unit_));
  const std::vector<double> slower = other_axes.size() == 2 ? other_axes[0] : std::vector{0.0};
  const std::vector<double> faster = other_axes.empty() ? std::vector{0.0} : other_axes.back();
  across_.reserve(slower.size() * faster.size());
  for (const double first : slower) {
    for (const double second : faster) {
      across_.push_back(static_cast<float>((first + second) / unit_));
    }
  }
}

kernels::Symbol SymbolTables::symbol(std::complex<double> sigma, std::complex<double> alpha) const {
  const double size = std::abs(sigma) + std::abs(alpha) * unit_;
  return {to_single(sigma / size), to_single(alpha * unit_ / size),
          static_cast<float>(1 / (size * round_trip_))};
}

}  // namespace slant::detail
