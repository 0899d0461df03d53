#pragma once

#include "core/array.hpp"
#include "core/checks.hpp"
#include "core/launch.hpp"
#include "precondition/lu/level_schedule.hpp"
#include "precondition/lu/superlu.hpp"

namespace slant::detail {

/// By the machine model. A CPU gathers, and mostly on one thread.
inline double sweep_seconds(const Device& device, std::size_t bytes, double launches) {
  const double slowness = device.kind() == DeviceKind::cpu ? 3 : 1;
  return device.state().machine.pass_seconds(slowness * static_cast<double>(bytes), launches);
}

/// The solve with one factor, on a device, in values of V. The orderings and scales are folded in,
/// so both sweeps work in the result itself, each unknown at its own place.
template <class V>
class Sweep {
public:
  template <class W>
  Sweep(const Device& device, Triangle triangle, const Factors<W>& factors)
      : offsets_(device),
        columns_(device),
        values_(device),
        sources_(device),
        targets_(device),
        scales_(device),
        levels_(device) {
    const bool is_lower = triangle == Triangle::lower;
    const Compressed<W, Index>& factor = is_lower ? factors.lower : factors.upper;
    const std::size_t bytes = bytes_for(factor.size(), factor.offsets.back());
    require_memory(Device::cpu(), bytes, "ordering the factors");
    LevelSchedule schedule = schedule_levels(triangle, factor.offsets, factor.indices);

    std::vector<Index> offsets{0};
    std::vector<int> columns, sources, targets;
    std::vector<Lowered<V>> values, scales;
    columns.reserve(factor.indices.size());
    values.reserve(factor.indices.size());
    for (const int row : schedule.rows) {
      const int target = factors.columns[row];
      const W scale =
          is_lower ? factors.row_scales[row] : factors.column_scales[row] / factors.pivots[row];
      for (Index entry = factor.offsets[row]; entry < factor.offsets[row + 1]; ++entry) {
        const int column = factor.indices[entry];
        const W value = -factor.values[entry];
        columns.push_back(factors.columns[column]);
        values.push_back(
            rounded(is_lower ? value : value / factors.column_scales[column] * scale, target));
      }
      if (!has_finite_parts(factors.pivots[row])) refuse_overflow(target);
      offsets.push_back(std::ssize(columns));
      scales.push_back(rounded(scale, target));
      targets.push_back(target);
      if (is_lower) sources.push_back(factors.rows[row]);
    }

    require_memory(device, bytes, "a factor");
    offsets_ = Array<Index>(device, offsets);
    columns_ = Array<int>(device, columns);
    values_ = Array<Lowered<V>>(device, values);
    if (is_lower) sources_ = Array<int>(device, sources);
    targets_ = Array<int>(device, targets);
    scales_ = Array<Lowered<V>>(device, scales);
    levels_ = Array<kernels::SweepLevel>(device, schedule.levels);
    stages_ = std::move(schedule.stages);
    wide_work_ = schedule.wide_work;
  }

  /// At most, on the device.
  static std::size_t bytes_for(Index rows, Index entries) {
    return entries * (sizeof(V) + sizeof(int)) +
           (rows + 1) * (sizeof(V) + sizeof(Index) + 2 * sizeof(int) + sizeof(kernels::SweepLevel));
  }

  Index entries() const noexcept { return columns_.size(); }

  /// On a GPU a level waits for its loads about half as long as a launch.
  double seconds() const noexcept {
    const Device& device = offsets_.device();
    const double launches =
        static_cast<double>(stages_.size()) +
        (device.kind() == DeviceKind::cuda ? static_cast<double>(levels_.size()) / 2 : 0);
    return sweep_seconds(device, bytes_for(targets_.size(), entries()), launches);
  }

  /// The upper sweep must start from z.
  template <class T>
  void solve(const T* start, T* z) const {
    launch(offsets_.device(),
           kernels::TriangularSweep<Lowered<V>, Lowered<T>>{
               stages_.data(), std::ssize(stages_), wide_work_, levels_.data(), offsets_.data(),
               columns_.data(), values_.data(), (sources_.size() > 0 ? sources_ : targets_).data(),
               targets_.data(), scales_.data(), lower(start), lower(z)});
  }

private:
  [[noreturn]] static void refuse_overflow(int column) {
    throw InvalidArgument(fmt::format(
        "the factors overflow at column {} (counting from 0): the matrix is nearly singular, or "
        "its values are too near the ends of their type's range",
        column));
  }

  template <class W>
  static Lowered<V> rounded(W value, int column) {
    const auto result = static_cast<V>(value);
    if (!has_finite_parts(result)) refuse_overflow(column);
    return lower(result);
  }

  Array<Index> offsets_;
  Array<int> columns_;
  Array<Lowered<V>> values_;
  Array<int> sources_;
  Array<int> targets_;
  Array<Lowered<V>> scales_;
  Array<kernels::SweepLevel> levels_;
  std::vector<kernels::SweepStage> stages_;
  Index wide_work_ = 0;
};

}  // namespace slant::detail
