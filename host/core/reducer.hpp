#pragma once

#include <array>

#include "core/array.hpp"
#include "core/launch.hpp"

namespace slant::detail {

/// The scratch memory of kernels that sum.
class Reducer {
public:
  /// For vectors of up to `rows` complex elements, and `vector_sums` sums from one vector kernel.
  Reducer(const Device& device, Index rows, Index vector_sums = kernels::max_sums)
      : device_(device),
        memory_(device, kernels::max_sums + kernels::partial_count(rows, 2 * vector_sums)) {}

  double* partials() const noexcept { return memory_.data() + kernels::max_sums; }

  kernels::Sums sums() const noexcept { return {partials(), memory_.data()}; }

  /// Waits for the operation that was given `sums()`.
  template <int Count>
  std::array<double, Count> read() const {
    std::array<double, Count> totals{};
    device_.state().read_results(totals.data(), memory_.data(), sizeof(totals));
    return totals;
  }

  /// Runs the operation and waits for its sums.
  template <kernels::Summing Operation>
  std::array<double, Operation::sum_count> run(Operation operation) const {
    operation.sums = sums();
    launch(device_, operation);
    return read<Operation::sum_count>();
  }

private:
  Device device_;
  Array<double> memory_;
};

}  // namespace slant::detail
