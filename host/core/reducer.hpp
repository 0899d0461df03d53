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

  /// Runs the operation and waits for its sums.
  template <kernels::Summing Operation>
  std::array<double, Operation::sum_count> run(Operation operation) const {
    operation.sums = {partials(), memory_.data()};
    launch(device_, operation);
    std::array<double, Operation::sum_count> totals{};
    device_.state().read_results(totals.data(), memory_.data(), sizeof(totals));
    return totals;
  }

private:
  Device device_;
  Array<double> memory_;
};

}  // namespace slant::detail
