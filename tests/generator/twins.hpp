#pragma once

#include <cstring>

#include "support/devices.hpp"
#include "support/patterns.hpp"
#include "support/scalars.hpp"

namespace slant::test {

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0;
}

/// One matrix twice: as the options say, and with the precompiled kernels.
template <class M>
struct Twins {
  Twins(const Device& device, const Csr& csr, MatrixOptions options)
      : tested(device, narrow<M>(csr), options),
        precompiled(device, narrow<M>(csr), (options.generation = Generation::never, options)) {}

  /// x uses every bit, so that another order of summation would show, and holds an Inf.
  template <class V = M>
  testing::AssertionResult agree() const {
    Random random(tested.rows());
    Values x = random.inexact_values(tested.cols());
    if (x.size() > 100) x[x.size() / 2] = infinity;
    const Vector<V> input(tested.device(), narrow<V>(x));
    const std::vector<V> start = narrow<V>(random.inexact_values(tested.rows()));
    for (const V beta : {V{}, narrow<V>(Complex{-0.7, 0.1})}) {
      const auto product = [&](const Matrix<M>& a) {
        Vector<V> y(a.device(), start);
        a.multiply(input, y, narrow<V>(Complex{0.3, 0.9}), beta);
        return y.to_host();
      };
      if (!same_bits(product(tested), product(precompiled))) {
        return testing::AssertionFailure() << "the products differ, with beta = " << beta;
      }
    }
    return testing::AssertionSuccess();
  }

  /// The same, once a generated kernel is seen to serve.
  template <class V = M>
  testing::AssertionResult agree_generated() const {
    const KernelReport report = tested.template prepare_kernel<V>();
    return report.generated ? agree<V>() : testing::AssertionFailure() << report.reason;
  }

  Matrix<M> tested;
  Matrix<M> precompiled;
};

inline MatrixOptions always(Format format) {
  return {.format = format, .generation = Generation::always};
}

}  // namespace slant::test
