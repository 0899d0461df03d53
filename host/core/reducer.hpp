#pragma once

#include <array>
#include <cstring>
#include <vector>

#include "core/array.hpp"
#include "core/launch.hpp"

namespace slant::detail {

/// The host's side of common/sums.hpp: the one place where totals leave a device. Kernels write to
/// channels, and a wait for one brings all, so a result that is not yet needed costs no wait.
class Reducer {
public:
  enum Channel { survey, state, main };

  /// For vectors of up to `rows` complex elements.
  Reducer(const Device& device, Index rows);

  const Device& device() const noexcept { return device_; }

  /// Lets the main channel take this many totals.
  void reserve(int count);

  /// For an operation that is launched next.
  kernels::Sums sums(Channel channel = main) {
    pending_[channel] = true;
    return {memory_.data() + totals_.size(), memory_.data() + offset_of(channel), arrivals_.data()};
  }

  /// The same for a plain struct, of at most `max_sums` doubles, that a kernel concludes into.
  template <class Record>
  Record* record() {
    static_assert(sizeof(Record) <= kernels::max_sums * sizeof(double));
    return reinterpret_cast<Record*>(sums(state).totals);
  }

  /// The first `count` totals. They are valid until the next read.
  const double* read(Channel channel, int count);

  template <class Record>
  Record read(Channel channel = main) {
    Record found;
    std::memcpy(static_cast<void*>(&found), read(channel, kernels::max_sums), sizeof(found));
    return found;
  }

  /// Runs the operation and waits for its sums.
  template <kernels::Summing Operation>
  std::array<double, Operation::sum_count> run(Operation operation) {
    operation.sums = sums();
    launch(device_, operation);
    return read<std::array<double, Operation::sum_count>>();
  }

private:
  static Index offset_of(Channel channel) { return Index{channel} * kernels::max_sums; }

  Device device_;
  Index parts_;
  Array<double> memory_;  // The totals, then the partial sums.
  Array<kernels::Word> arrivals_;
  std::vector<double> totals_;
  std::array<bool, main + 1> pending_{};
};

}  // namespace slant::detail
