// Smoothed aggregation on the vendor's products, with a cycle in single precision as slant's is.
#pragma once

#include <deque>

#include "peers/peer.hpp"
#include "solve/contender.hpp"

namespace slant::bench {

/// A copy of a matrix on the device, in the vendor's configuration that multiplies it fastest.
template <Scalar T>
class VendorMatrix {
public:
  VendorMatrix(const Device& device, const Csr<double>& host);
  VendorMatrix(const VendorMatrix&) = delete;
  VendorMatrix& operator=(const VendorMatrix&) = delete;

  /// Makes the configuration again, from values on the host.
  void set_values(const Array<T>& values);

  void multiply(const T* x, T* y) const { product_->multiply(x, y); }

private:
  Csr<T> csr_;
  Vector<T> x_;  // What a configuration is prepared with.
  Vector<T> y_;
  Configuration<T> chosen_;
  std::unique_ptr<Product<T>> product_;
};

class BaselineMultigrid {
public:
  /// For the system's present values. A refresh is charged only for products of known patterns.
  BaselineMultigrid(const Device& device, const LinearSystem& system, bool is_refresh);

  /// The best times of the vendor's sparse products, and nothing else.
  double setup_seconds() const { return setup_seconds_; }

  /// In a W-cycle, a level is visited twice if it has at most 40% of the entries of the one before.
  void apply(bool w_cycle, const double* residual, double* correction);

private:
  struct Level {
    Level(const Device& device, const Csr<double>& matrix);

    Index entries;
    Vector<float> b;
    Vector<float> x;
    Vector<float> scratch;
    Vector<float> scales;
    std::unique_ptr<VendorMatrix<float>> a{};  ///< On the last level, the inverse.
    std::unique_ptr<VendorMatrix<float>> restriction{};
    std::unique_ptr<VendorMatrix<float>> prolongator{};
  };

  Csr<double> product_of(const Csr<double>& a, const Csr<double>& b, bool is_refresh);
  void visit(std::size_t depth, bool w_cycle, bool from_zero);

  Device device_;
  std::array<float, 2> dampings_;
  std::deque<Level> levels_;
  double setup_seconds_ = 0;
};

}  // namespace slant::bench
