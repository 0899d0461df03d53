#pragma once

#include <algorithm>
#include <chrono>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "core/array.hpp"
#include "formats/storage.hpp"

namespace slant::detail {

/// The seconds that a product takes in each format: the least of a few, taken in turn.
template <class M>
std::vector<double> time_products(const Device& device, Index rows, Index cols,
                                  std::span<const std::unique_ptr<Storage<M>>> formats) {
  constexpr int rounds = 4;
  const Array<M> x(device, cols);
  const Array<M> y(device, rows);
  M one{};
  if constexpr (kernels::is_complex<M>) {
    one.re = 1;
  } else {
    one = 1;
  }
  launch(device, kernels::Fill<M>{cols, one, x.data()});
  device.synchronize();

  std::vector<double> seconds(formats.size(), std::numeric_limits<double>::infinity());
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t k = 0; k < formats.size(); ++k) {
      const auto start = std::chrono::steady_clock::now();
      formats[k]->multiply(Axpby<M>{one, x.data(), M{}, y.data()});
      device.synchronize();
      const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
      seconds[k] = std::min(seconds[k], taken.count());
    }
  }
  return seconds;
}

}  // namespace slant::detail
