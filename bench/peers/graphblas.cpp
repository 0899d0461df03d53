extern "C" {
#include <GraphBLAS.h>
}
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "peers/peer_malloc.hpp"
#include "peers/vendors.hpp"

namespace slant::bench {
namespace {

void check(GrB_Info status, const char* call) {
  if (status != GrB_SUCCESS) {
    throw Error(fmt::format("{} failed with status {}", call, static_cast<int>(status)));
  }
}

void start_graphblas(const Device& device) {
  static const GrB_Info status = GrB_init(GrB_NONBLOCKING);  // Allowed once in a process.
  check(status, "GrB_init");
  check(GxB_Global_Option_set_INT32(GxB_GLOBAL_NTHREADS, device.threads()),
        "GxB_Global_Option_set");
}

template <Scalar T>
auto by_type(auto real, auto complex) {
  return std::same_as<T, double> ? real : complex;
}

struct Held {
  std::shared_ptr<GB_Matrix_opaque> matrix;
  Index rows;
  Index cols;
};

/// Empty, and bound to stay CSR.
template <Scalar T>
Held new_matrix(Index rows, Index cols) {
  GrB_Matrix raw = nullptr;
  check(GrB_Matrix_new(&raw, by_type<T>(GrB_FP64, GxB_FC64), rows, cols), "GrB_Matrix_new");
  Held held{{raw, [](GrB_Matrix matrix) { GrB_Matrix_free(&matrix); }}, rows, cols};
  check(GxB_Matrix_Option_set_INT32(raw, GxB_FORMAT, GxB_BY_ROW), "GxB_Matrix_Option_set");
  check(GxB_Matrix_Option_set_INT32(raw, GxB_SPARSITY_CONTROL, GxB_SPARSE),
        "GxB_Matrix_Option_set");
  return held;
}

/// An array from `malloc`, as packing and unpacking pass them. Packing nulls the pointer.
template <class E>
struct Movable {
  E* data = nullptr;
  GrB_Index bytes = 0;

  Movable() = default;

  Movable(const auto* from, Index size) : bytes(size * sizeof(E)) {
    data = static_cast<E*>(std::malloc(bytes));
    if (data == nullptr) throw OutOfMemory("no memory for GraphBLAS's copy of an operand");
    std::uninitialized_copy_n(from, size, data);
  }

  Movable(const Movable&) = delete;
  Movable& operator=(const Movable&) = delete;
  ~Movable() { std::free(data); }

  void** untyped() { return reinterpret_cast<void**>(&data); }
};

template <Scalar T>
Held pack(const Csr<T>& a) {
  Movable<GrB_Index> offsets(a.row_offsets(), a.rows() + 1);
  Movable<GrB_Index> columns(a.columns(), a.nnz());
  Movable<T> values(a.values.data(), a.nnz());
  Held held = new_matrix<T>(a.rows(), a.cols());
  check(GxB_Matrix_pack_CSR(held.matrix.get(), &offsets.data, &columns.data, values.untyped(),
                            offsets.bytes, columns.bytes, values.bytes, false, false, nullptr),
        "GxB_Matrix_pack_CSR");
  return held;
}

Array<int> narrowed(const GrB_Index* indices, Index size) {
  Array<int> array(Device::cpu(), size);
  std::transform(indices, indices + size, array.data(),
                 [](GrB_Index index) { return narrow(static_cast<Index>(index)); });
  return array;
}

template <Scalar T>
Csr<T> unpack(const Held& held) {
  Movable<GrB_Index> offsets;
  Movable<GrB_Index> columns;
  Movable<T> values;
  bool jumbled = false;  // Unless asked for this, unpacking would sort, outside the timer.
  check(GxB_Matrix_unpack_CSR(held.matrix.get(), &offsets.data, &columns.data, values.untyped(),
                              &offsets.bytes, &columns.bytes, &values.bytes, nullptr, &jumbled,
                              nullptr),
        "GxB_Matrix_unpack_CSR");
  const auto nnz = static_cast<Index>(offsets.data[held.rows]);
  return {std::make_shared<Pattern>(Pattern{narrowed(offsets.data, held.rows + 1),
                                            narrowed(columns.data, nnz), held.cols}),
          upload(Device::cpu(), values.data, nnz)};
}

struct Method {
  const char* name;
  GrB_Desc_Value kernel = GxB_DEFAULT;
};

std::vector<Method> methods_for(Operation operation) {
  if (operation == Operation::add) return {{"eWiseAdd"}};
  // The dot-product kernel is for masks: without one it visits every place of the result.
  return {{"mxm"}, {"mxm Gustavson", GxB_AxB_GUSTAVSON}, {"mxm hash", GxB_AxB_HASH}};
}

using Descriptor = std::shared_ptr<GB_Descriptor_opaque>;

/// Leaving the sort to the wait measures no faster than sorting during the product.
Descriptor describe(GrB_Desc_Value kernel, bool sorts) {
  GrB_Descriptor raw = nullptr;
  check(GrB_Descriptor_new(&raw), "GrB_Descriptor_new");
  Descriptor descriptor(raw, [](GrB_Descriptor made) { GrB_Descriptor_free(&made); });
  check(GxB_Desc_set_INT32(raw, GxB_AxB_METHOD, kernel), "GxB_Desc_set");
  check(GxB_Desc_set_INT32(raw, GxB_SORT, sorts), "GxB_Desc_set");
  return descriptor;
}

template <Scalar T>
Held combine(Operation operation, const Held& a, const Held& b, const Descriptor& descriptor) {
  Held c = new_matrix<T>(a.rows, b.cols);
  if (operation == Operation::add) {
    check(GrB_Matrix_eWiseAdd_BinaryOp(c.matrix.get(), nullptr, nullptr,
                                       by_type<T>(GrB_PLUS_FP64, GxB_PLUS_FC64), a.matrix.get(),
                                       b.matrix.get(), descriptor.get()),
          "GrB_eWiseAdd");
  } else {
    check(GrB_mxm(c.matrix.get(), nullptr, nullptr,
                  by_type<T>(GrB_PLUS_TIMES_SEMIRING_FP64, GxB_PLUS_TIMES_FC64), a.matrix.get(),
                  b.matrix.get(), descriptor.get()),
          "GrB_mxm");
  }
  return c;
}

template <Scalar T>
Computation prepare(Operation operation, const std::vector<Held>& operands, const Method& method) {
  return [=, inner = describe(method.kernel, false),
          outer = describe(method.kernel, true)]() -> Outcome {
    const Held result = fold_from_right(operands, [&](const Held& a, const Held& b, bool last) {
      return combine<T>(operation, a, b, last ? outer : inner);
    });
    check(GrB_Matrix_wait(result.matrix.get(), GrB_MATERIALIZE), "GrB_Matrix_wait");
    return [result] { return unpack<T>(result); };
  };
}

/// A full matrix in the caller's array, which it takes back before GraphBLAS could free it.
class Lent {
public:
  Lent(const double* data, Index rows, Vectors vectors)
      : by_rows_(vectors.by_rows()),
        data_(const_cast<double*>(data)),
        bytes_(rows * vectors.count * sizeof(double)) {
    GrB_Matrix raw = nullptr;
    check(GrB_Matrix_new(&raw, GrB_FP64, rows, vectors.count), "GrB_Matrix_new");
    matrix_ = {raw, [](GrB_Matrix matrix) { GrB_Matrix_free(&matrix); }};
    const auto lend = by_rows_ ? GxB_Matrix_pack_FullR : GxB_Matrix_pack_FullC;
    check(lend(raw, &data_, bytes_, false, nullptr), "GxB_Matrix_pack_Full");
  }

  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  ~Lent() {
    const auto take = by_rows_ ? GxB_Matrix_unpack_FullR : GxB_Matrix_unpack_FullC;
    take(get(), &data_, &bytes_, nullptr, nullptr);
  }

  GrB_Matrix get() const { return matrix_.get(); }

private:
  bool by_rows_;
  void* data_;
  GrB_Index bytes_;
  std::shared_ptr<GB_Matrix_opaque> matrix_;
};

/// Only Y += A X works in place, and has the kernels for a full Y. So Y is cleared first.
class GraphblasProduct final : public Product<double> {
public:
  GraphblasProduct(const Csr<double>& a, Vectors vectors)
      : a_(a), vectors_(vectors), packed_(pack(a)) {}

  void multiply(const double* x, double* y) override {
    const Device& host = a_.device();
    fill<double>(host, {host, y, a_.rows() * vectors_.count}, 0);
    const Lent from(x, a_.cols(), vectors_);
    const Lent to(y, a_.rows(), vectors_);
    check(GrB_mxm(to.get(), nullptr, GrB_PLUS_FP64, GrB_PLUS_TIMES_SEMIRING_FP64,
                  packed_.matrix.get(), from.get(), nullptr),
          "GrB_mxm");
  }

  ValueStorage<double> storage() override { return {a_.values.data(), a_.row_offsets()}; }
  void values_changed() override { packed_ = pack(a_); }

private:
  const Csr<double>& a_;
  Vectors vectors_;
  Held packed_;
};

std::string graphblas_name() {
  return fmt::format("GraphBLAS {}.{}", GxB_IMPLEMENTATION_MAJOR, GxB_IMPLEMENTATION_MINOR);
}

}  // namespace

Configuration<double> graphblas_several(Vectors vectors) {
  return {graphblas_name() + " CSR", [=](const Csr<double>& a, const double*, double*) {
            start_graphblas(a.device());
            const PeerMalloc for_the_copy;
            return std::make_unique<GraphblasProduct>(a, vectors);
          }};
}

template <Scalar T>
std::vector<Entrant> graphblas_entrants(const Problem<T>& problem) {
  start_graphblas(problem.device());
  const std::vector<Held> operands = problem.wrapped(pack<T>);

  const std::string library = graphblas_name();
  std::vector<Entrant> entrants;
  for (const Method& method : methods_for(problem.operation)) {
    entrants.push_back({library, method.name, [operation = problem.operation, operands, method] {
                          return prepare<T>(operation, operands, method);
                        }});
  }
  return entrants;
}

template std::vector<Entrant> graphblas_entrants(const Problem<double>&);
template std::vector<Entrant> graphblas_entrants(const Problem<Complex>&);

}  // namespace slant::bench
