#pragma once

#include "harness/timing.hpp"
#include "matrices/generated.hpp"
#include "spmv/reference.hpp"

namespace slant::bench {

/// A seeded x and room for y on a device, to multiply by a matrix that must outlive this.
template <Scalar M, Scalar V>
class CheckedVectors {
public:
  CheckedVectors(const Device& device, const Csr<M>& host)
      : host_(host),
        host_x_(random_array<V>(host.cols(), seed)),
        host_y_(host.device(), host.rows()),
        x_(copy_to(device, host_x_)),
        y_(device, host.rows()) {}

  const V* x() const { return x_.data(); }
  V* y() const { return y_.data(); }

  /// Refers to both this and `a`.
  Work product_with(const Matrix<M>& a) const {
    return [this, &a] { a.multiply(VectorView<const V>(x_.view()), y_.view()); };
  }

  /// Whether `multiply` leaves Ax in y.
  bool gives_product(const Work& multiply) const {
    // Not NaN: a peer may compute 0 * y.
    fill<V>(y_.device(), y_.view(), V{RealOf<V>(1e30)});
    multiply();
    copy<V>(y_.device(), y_.view(), host_y_.view());
    return is_product(host_, host_x_.data(), host_y_.data());
  }

private:
  static constexpr std::uint64_t seed = 3;

  const Csr<M>& host_;
  Array<V> host_x_;
  Array<V> host_y_;
  Array<V> x_;
  Array<V> y_;
};

}  // namespace slant::bench
