#include "support/any_matrix.hpp"

#include <cstring>

#include "support/guarded.hpp"

namespace slant::test {
namespace {

/// An array on the host or on a device.
template <class T>
class Placed {
public:
  Placed(const Device& device, bool on_device, const std::vector<T>& elements)
      : size_(std::ssize(elements)),
        words_(on_device ? device : Device::cpu(), to_words(elements)) {}

  VectorView<const T> view() const {
    return {words_.device(), reinterpret_cast<const T*>(words_.data()), size_};
  }

private:
  // The library copies only scalars, so indices travel disguised as floats.
  static std::vector<float> to_words(const std::vector<T>& elements) {
    const std::size_t bytes = elements.size() * sizeof(T);
    std::vector<float> words(bytes / sizeof(float));
    if (bytes > 0) std::memcpy(words.data(), elements.data(), bytes);
    return words;
  }

  Index size_;
  Vector<float> words_;
};

/// Indices in both widths.
class PlacedIndices {
public:
  template <class I>
  PlacedIndices(const Device& device, bool on_device, const std::vector<I>& indices)
      : narrow_(device, on_device, {indices.begin(), indices.end()}),
        wide_(device, on_device, {indices.begin(), indices.end()}) {}

  IndexView view(bool wide) const {
    return wide ? IndexView(wide_.view()) : IndexView(narrow_.view());
  }

private:
  Placed<std::int32_t> narrow_;
  Placed<std::int64_t> wide_;
};

/// The arrays are gone on return, so a matrix that kept a pointer to them is caught.
template <class M>
Matrix<M> import_csr(const Device& device, const Csr& csr, const MatrixOptions& options,
                     Arrays arrays) {
  const PlacedIndices offsets(device, arrays.indices_on_device, csr.row_offsets);
  const PlacedIndices columns(device, arrays.indices_on_device, csr.columns);
  const Placed<M> values(device, arrays.values_on_device, narrow<M>(csr.values));
  return {device,
          {csr.rows, csr.cols, offsets.view(arrays.wide_offsets), columns.view(arrays.wide_columns),
           values.view()},
          options};
}

template <class M, class V>
class TypedMatrix final : public AnyMatrix {
public:
  explicit TypedMatrix(Matrix<M> matrix) : matrix_(std::move(matrix)) {}

  Values multiply(const Values& x, const Values& y, const Product& product) const override {
    auto input = Guarded<V>::input(matrix_.device(), x, product.x_shift);
    auto output = Guarded<V>::output(matrix_.device(), y, product.y_shift);
    matrix_.multiply(product.op, input.view(), output.view(), narrow<V>(product.alpha),
                     narrow<V>(product.beta));
    return output.read();
  }

  UpdateReport update_values(const Values& values, bool on_device) override {
    return matrix_.update_values(place(values, on_device).view());
  }

  UpdateReport update_diagonal(const Values& diagonal, bool on_device) override {
    return matrix_.update_diagonal(place(diagonal, on_device).view());
  }

  Csr to_csr() const override { return widen(matrix_.to_csr()); }
  Index nnz() const override { return matrix_.nnz(); }
  Format format() const override { return matrix_.format(); }

private:
  Placed<M> place(const Values& values, bool on_device) const {
    return {matrix_.device(), on_device, narrow<M>(values)};
  }

  Matrix<M> matrix_;
};

}  // namespace

std::unique_ptr<AnyMatrix> AnyMatrix::make(const Device& device, Types types, const Csr& csr,
                                           const MatrixOptions& options, Arrays arrays) {
  return with_types(types, [&]<class M, class V>(M, V) -> std::unique_ptr<AnyMatrix> {
    return std::make_unique<TypedMatrix<M, V>>(import_csr<M>(device, csr, options, arrays));
  });
}

}  // namespace slant::test
