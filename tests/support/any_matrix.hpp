#pragma once

#include <memory>

#include "slant/matrix.hpp"
#include "support/scalars.hpp"

namespace slant::test {

/// How CSR arrays are handed to the library.
struct Arrays {
  bool wide_offsets = true;
  bool wide_columns = false;
  bool indices_on_device = false;
  bool values_on_device = false;
};

/// y = alpha A x + beta y. The shifts move a vector off its alignment, in real numbers.
struct Product {
  Complex alpha = 1;
  Complex beta = 0;
  Index x_shift = 0;
  Index y_shift = 0;
  Op op = Op::none;
};

/// A `Matrix` of any scalar type, seen through the reference's types.
class AnyMatrix {
public:
  static std::unique_ptr<AnyMatrix> make(const Device& device, Types types, const Csr& csr,
                                         const MatrixOptions& options = {}, Arrays arrays = {});
  virtual ~AnyMatrix() = default;

  /// Returns the new y. Both vectors lie between guard values.
  virtual Values multiply(const Values& x, const Values& y, const Product& product) const = 0;
  virtual UpdateReport update_values(const Values& values, bool on_device) = 0;
  virtual UpdateReport update_diagonal(const Values& diagonal, bool on_device) = 0;
  virtual Csr to_csr() const = 0;
  virtual Index nnz() const = 0;
  virtual Format format() const = 0;
};

}  // namespace slant::test
