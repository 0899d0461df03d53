// Finds the fastest correct configuration of a peer.
#pragma once

#include <optional>
#include <stdexcept>

#include "harness/row.hpp"
#include "peers/peer.hpp"

namespace slant::bench {

template <Scalar M, Scalar V = M>
struct Winner {
  std::string name;
  std::unique_ptr<Product<M, V>> product;
  double seconds = 0;  ///< Of a product, with its share of the updates.
  double setup_seconds = 0;
};

/// The time to make something. On a GPU it is made twice, since a kernel's first launch loads it.
template <class Make>
auto timed_setup(const Device& device, double& seconds, const Make& make) {
  if (is_gpu(device) && times_are_real(device)) make();
  std::optional<decltype(make())> made;
  seconds = wall_seconds_of(device, [&] { made.emplace(make()); });
  return std::move(made).value();  // NOLINT(bugprone-unchecked-optional-access): just emplaced
}

template <Scalar V>
struct Audition {
  const V* x;
  V* y;
  Effort effort;

  /// Runs the product that it is given, and says whether y is right. Empty to accept all.
  std::function<bool(const Work& multiply)> check{};

  /// How often the values will change, which costs some configurations a new analysis.
  double updates_per_product = 0;

  /// Nothing if all fail. Adds a trial for each configuration.
  template <Scalar M>
  std::optional<Winner<M, V>> hold(const Csr<M>& a, const Configurations<M, V>& configurations,
                                   std::vector<Trial>& trials) const {
    std::optional<Winner<M, V>> best;
    for (const Configuration<M, V>& configuration : configurations) {
      Trial& trial = trials.emplace_back(Trial{configuration.name});
      try {
        Winner<M, V> candidate = measure(a, configuration);
        if (times_are_real(a.device())) trial.seconds = candidate.seconds;
        if (!best || candidate.seconds < best->seconds) best = std::move(candidate);
      } catch (const std::exception& error) {
        trial.failure = error.what();
      }
    }
    return best;
  }

private:
  template <Scalar M>
  Winner<M, V> measure(const Csr<M>& a, const Configuration<M, V>& configuration) const {
    const Device& device = a.device();
    Winner<M, V> candidate{configuration.name, nullptr};
    candidate.product = timed_setup(device, candidate.setup_seconds,
                                    [&] { return configuration.prepare(a, x, y); });
    Product<M, V>& product = *candidate.product;
    const Work multiply = [&] { product.multiply(x, y); };
    if (check && !check(multiply)) throw std::runtime_error("wrong result");

    candidate.seconds = time_in_turn(device, {multiply}, effort).front().median;
    if (updates_per_product > 0) {
      const double update = wall_seconds_of(device, [&] { product.values_changed(); });
      candidate.seconds += updates_per_product * update;
    }
    return candidate;
  }
};

}  // namespace slant::bench
