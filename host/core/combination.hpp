#pragma once

#include <algorithm>
#include <array>

#include "core/launch.hpp"

namespace slant::detail {

/// Gathers terms of linear combinations, and forms them in as few passes as the kernel allows.
/// An output may be among the first `max_terms` inputs. With several outputs, that is the limit.
template <Scalar T, int Outputs = 1>
class Combination {
public:
  Combination(const Device& device, Index size, std::array<T*, Outputs> out) : device_(device) {
    op_.size = size;
    for (int j = 0; j < Outputs; ++j) op_.out[j] = lower(out[j]);
  }

  /// A vector whose weights are all 0 is not read, and so may hold anything. Null is zero.
  Combination& add(std::array<T, Outputs> weights, const T* vector) {
    if (vector == nullptr || std::ranges::count(weights, T{}) == Outputs) return *this;
    if constexpr (Outputs == 1) {
      if (op_.terms == kernels::max_terms) {
        run();
        op_.terms = 1;
        op_.in[0] = op_.out[0];
        op_.weights[0][0] = lower(T{1});
      }
    }
    for (int j = 0; j < Outputs; ++j) op_.weights[op_.terms][j] = lower(weights[j]);
    op_.in[op_.terms++] = lower(vector);
    return *this;
  }

  void run() const { launch(device_, op_); }

private:
  const Device& device_;
  kernels::Combine<Lowered<T>, Outputs> op_{};
};

}  // namespace slant::detail
