// Results and buffers come from the device's allocator, as slant's do.
#include <span>

#include "peers/cusparse_calls.hpp"
#include "peers/vendors.hpp"

namespace slant::bench {
namespace {

using namespace cusparse;

/// A result, which gets its columns and values once cuSPARSE has counted them.
template <Scalar T>
struct Growing {
  std::shared_ptr<Pattern> pattern;
  Csr<T> csr;

  Growing(const Csr<T>& a, const Csr<T>& b)
      : pattern(std::make_shared<Pattern>(
            Pattern{Array<int>(a.device(), a.rows() + 1), Array<int>(a.device(), 0), b.cols()})),
        csr{pattern, Array<T>(a.device(), 0)} {}

  void allocate(Index nnz) {
    const Device device = csr.device();
    pattern->columns = Array<int>(device, nnz);
    csr.values = Array<T>(device, nnz);
  }
};

/// An operand, or a result that it keeps alive.
template <Scalar T>
struct Described {
  std::shared_ptr<const Csr<T>> csr;
  std::shared_ptr<cusparseSpMatDescr> descriptor{};  ///< csrgeam2 takes none.

  Outcome outcome() const {
    return [held = csr] { return copy_to(Device::cpu(), *held); };
  }
};

template <Scalar T>
std::vector<Described<T>> describe_operands(const Problem<T>& problem) {
  return problem.wrapped(
      [](const Csr<T>& a) { return Described<T>{{std::shared_ptr<void>(), &a}, describe_csr(a)}; });
}

template <Scalar T>
struct Geam {
  using Value = double;
  static constexpr Value one = 1;
  static constexpr auto buffer_size = cusparseDcsrgeam2_bufferSizeExt;
  static constexpr auto compute = cusparseDcsrgeam2;
};

template <>
struct Geam<Complex> {
  using Value = cuDoubleComplex;
  static constexpr Value one{1, 0};
  static constexpr auto buffer_size = cusparseZcsrgeam2_bufferSizeExt;
  static constexpr auto compute = cusparseZcsrgeam2;
};

template <Scalar T>
Described<T> add_by_geam(cusparseHandle_t handle, cusparseMatDescr_t general, const Csr<T>& a,
                         const Csr<T>& b) {
  const auto c = std::make_shared<Growing<T>>(a, b);
  const int rows = narrow(a.rows());
  const int cols = narrow(a.cols());
  const auto values = [](const Csr<T>& matrix) {
    return reinterpret_cast<Geam<T>::Value*>(matrix.values.data());
  };
  const auto call = [&](auto function, auto* last) {
    return function(handle, rows, cols, &Geam<T>::one, general, narrow(a.nnz()), values(a),
                    a.row_offsets(), a.columns(), &Geam<T>::one, general, narrow(b.nnz()),
                    values(b), b.row_offsets(), b.columns(), general, values(c->csr),
                    c->pattern->row_offsets.data(), c->pattern->columns.data(), last);
  };

  std::size_t bytes = 0;
  check(call(Geam<T>::buffer_size, &bytes), "cusparseXcsrgeam2_bufferSizeExt");
  const Buffer buffer = workspace(a.device(), bytes);
  int nnz = 0;
  check(cusparseXcsrgeam2Nnz(handle, rows, cols, general, narrow(a.nnz()), a.row_offsets(),
                             a.columns(), general, narrow(b.nnz()), b.row_offsets(), b.columns(),
                             general, c->pattern->row_offsets.data(), &nnz, buffer.data()),
        "cusparseXcsrgeam2Nnz");
  c->allocate(nnz);
  check(call(Geam<T>::compute, buffer.data()), "cusparseXcsrgeam2");
  return {{c, &c->csr}};
}

template <Scalar T>
Computation prepare_sum(const Handle& handle, const Problem<T>& problem) {
  cusparseMatDescr_t raw = nullptr;
  check(cusparseCreateMatDescr(&raw), "cusparseCreateMatDescr");
  const std::shared_ptr<cusparseMatDescr> general(raw, cusparseDestroyMatDescr);
  return [handle, general, operands = describe_operands(problem)] {
    const auto step = [&](const Described<T>& a, const Described<T>& b, bool) {
      return add_by_geam(handle.get(), general.get(), *a.csr, *b.csr);
    };
    return fold_from_right(operands, step).outcome();
  };
}

struct SpgemmMethod {
  const char* name;
  cusparseSpGEMMAlg_t algorithm;
  float chunk_fraction = 1;  ///< The share of the products that ALG3 holds at a time.
};

constexpr SpgemmMethod first_call_methods[] = {
    {"SpGEMM ALG1", CUSPARSE_SPGEMM_ALG1},
    {"SpGEMM ALG2", CUSPARSE_SPGEMM_ALG2},
    {"SpGEMM ALG3 in 1 chunk", CUSPARSE_SPGEMM_ALG3},
    {"SpGEMM ALG3 in 5 chunks", CUSPARSE_SPGEMM_ALG3, 0.2F}};

constexpr SpgemmMethod reuse_methods[] = {
    {"SpGEMMreuse", CUSPARSE_SPGEMM_DEFAULT},
    {"SpGEMMreuse deterministic", CUSPARSE_SPGEMM_CSR_ALG_DETERMINITIC}};

/// One product, through either `multiply` or `analyse` and then `compute_values`.
template <Scalar T>
class Spgemm {
public:
  Spgemm(Handle handle, const SpgemmMethod& method, Described<T> a, Described<T> b)
      : handle_(std::move(handle)),
        method_(method),
        a_(std::move(a)),
        b_(std::move(b)),
        c_(std::make_shared<Growing<T>>(*a_.csr, *b_.csr)),
        c_descriptor_(describe_csr(c_->csr)) {
    cusparseSpGEMMDescr_t raw = nullptr;
    check(cusparseSpGEMM_createDescr(&raw), "cusparseSpGEMM_createDescr");
    state_.reset(raw);
  }

  Described<T> result() const { return {{c_, &c_->csr}, c_descriptor_}; }

  void multiply() {
    const Buffer first =
        with_buffer("cusparseSpGEMM_workEstimation", [&](std::size_t* bytes, void* buffer) {
          return on_values(cusparseSpGEMM_workEstimation, bytes, buffer);
        });

    std::size_t bytes = 0;
    if (method_.algorithm == CUSPARSE_SPGEMM_ALG1) {
      check(on_values(cusparseSpGEMM_compute, &bytes, nullptr), "cusparseSpGEMM_compute");
    } else {
      with_buffer("cusparseSpGEMM_estimateMemory", [&](std::size_t* third_bytes, void* third) {
        return on_values(cusparseSpGEMM_estimateMemory, method_.chunk_fraction, third_bytes, third,
                         third == nullptr ? nullptr : &bytes);
      });
    }
    const Buffer second = workspace(device(), bytes);
    check(on_values(cusparseSpGEMM_compute, &bytes, second.data()), "cusparseSpGEMM_compute");
    allocate_result();
    check(on_values(cusparseSpGEMM_copy), "cusparseSpGEMM_copy");
  }

  void analyse() {
    const Buffer first =
        with_buffer("cusparseSpGEMMreuse_workEstimation", [&](std::size_t* bytes, void* buffer) {
          return on_patterns(cusparseSpGEMMreuse_workEstimation, bytes, buffer);
        });

    std::size_t bytes[3]{};
    const auto count = [&](void* second, void* third, void* fourth) {
      check(on_patterns(cusparseSpGEMMreuse_nnz, &bytes[0], second, &bytes[1], third, &bytes[2],
                        fourth),
            "cusparseSpGEMMreuse_nnz");
    };
    count(nullptr, nullptr, nullptr);
    const Buffer third = workspace(device(), bytes[1]);
    void* fourth = kept_.emplace_back(workspace(device(), bytes[2])).data();
    count(workspace(device(), bytes[0]).data(), third.data(), fourth);

    allocate_result();
    fill<T>(device(), c_->csr.values.view(), 0);  // They are scaled by beta, so must be numbers.
    kept_.push_back(
        with_buffer("cusparseSpGEMMreuse_copy", [&](std::size_t* fifth_bytes, void* fifth) {
          return on_patterns(cusparseSpGEMMreuse_copy, fifth_bytes, fifth);
        }));
  }

  void compute_values() {
    check(on_values(cusparseSpGEMMreuse_compute), "cusparseSpGEMMreuse_compute");
  }

private:
  static constexpr cusparseOperation_t as_it_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

  // cuSPARSE's complex types are aligned to their whole size, and std::complex is not.
  alignas(sizeof(T)) static constexpr T one{1};
  alignas(sizeof(T)) static constexpr T zero{0};

  const Device& device() const { return a_.csr->device(); }

  cusparseStatus_t on_values(auto function, auto... rest) {
    return function(handle_.get(), as_it_is, as_it_is, &one, a_.descriptor.get(),
                    b_.descriptor.get(), &zero, c_descriptor_.get(), data_type<T>,
                    method_.algorithm, state_.get(), rest...);
  }

  cusparseStatus_t on_patterns(auto function, auto... rest) {
    return function(handle_.get(), as_it_is, as_it_is, a_.descriptor.get(), b_.descriptor.get(),
                    c_descriptor_.get(), method_.algorithm, state_.get(), rest...);
  }

  /// A step is called twice: for the size of its buffer, and then with the buffer.
  Buffer with_buffer(const char* name, const auto& step) {
    std::size_t bytes = 0;
    check(step(&bytes, nullptr), name);
    Buffer buffer = workspace(device(), bytes);
    check(step(&bytes, buffer.data()), name);
    return buffer;
  }

  void allocate_result() {
    std::int64_t rows = 0;
    std::int64_t cols = 0;
    std::int64_t nnz = 0;
    check(cusparseSpMatGetSize(c_descriptor_.get(), &rows, &cols, &nnz), "cusparseSpMatGetSize");
    c_->allocate(nnz);
    check(cusparseCsrSetPointers(c_descriptor_.get(), c_->pattern->row_offsets.data(),
                                 c_->pattern->columns.data(), c_->csr.values.data()),
          "cusparseCsrSetPointers");
  }

  Handle handle_;
  SpgemmMethod method_;
  Described<T> a_;
  Described<T> b_;
  std::shared_ptr<Growing<T>> c_;
  std::shared_ptr<cusparseSpMatDescr> c_descriptor_;
  std::vector<Buffer> kept_;
  std::unique_ptr<cusparseSpGEMMDescr, decltype(&cusparseSpGEMM_destroyDescr)> state_{
      nullptr, cusparseSpGEMM_destroyDescr};
};

/// With `by_reuse`, each call makes the reuse interface's analysis and then its values.
template <Scalar T, bool by_reuse>
Computation prepare_product(const Handle& handle, const Problem<T>& problem,
                            const SpgemmMethod& method) {
  return [handle, method, operands = describe_operands(problem)] {
    const auto step = [&](const Described<T>& a, const Described<T>& b, bool) {
      Spgemm<T> product(handle, method, a, b);
      if constexpr (by_reuse) {
        product.analyse();
        product.compute_values();
      } else {
        product.multiply();
      }
      return product.result();
    };
    return fold_from_right(operands, step).outcome();
  };
}

template <Scalar T>
Computation prepare_reuse(const Handle& handle, const Problem<T>& problem,
                          const SpgemmMethod& method) {
  std::vector<std::shared_ptr<Spgemm<T>>> products;
  const auto step = [&](const Described<T>& a, const Described<T>& b, bool) {
    Spgemm<T>& product = *products.emplace_back(std::make_shared<Spgemm<T>>(handle, method, a, b));
    product.analyse();
    return product.result();
  };
  const Outcome outcome = fold_from_right(describe_operands(problem), step).outcome();
  return [products, outcome] {
    for (const auto& product : products) product->compute_values();
    return Outcome(outcome);
  };
}

template <Scalar T>
std::vector<Entrant> product_entrants(const Problem<T>& problem,
                                      std::span<const SpgemmMethod> methods, auto prepare) {
  const Handle handle = open(problem.device());
  std::vector<Entrant> entrants;
  for (const SpgemmMethod& method : methods) {
    entrants.push_back(
        {cusparse_name(), method.name, [=, &problem] { return prepare(handle, problem, method); }});
  }
  return entrants;
}

}  // namespace

template <Scalar T>
std::vector<Entrant> cusparse_entrants(const Problem<T>& problem) {
  if (problem.operation == Operation::multiply) {
    std::vector<Entrant> entrants =
        product_entrants(problem, first_call_methods, prepare_product<T, false>);
    for (Entrant& entrant : product_entrants(problem, reuse_methods, prepare_product<T, true>)) {
      entrants.push_back(std::move(entrant));
    }
    return entrants;
  }
  return {{cusparse_name(), "csrgeam2",
           [&problem] { return prepare_sum(open(problem.device()), problem); }}};
}

template <Scalar T>
std::vector<Entrant> cusparse_reuse_entrants(const Problem<T>& problem) {
  return product_entrants(problem, reuse_methods, prepare_reuse<T>);
}

template std::vector<Entrant> cusparse_entrants(const Problem<double>&);
template std::vector<Entrant> cusparse_entrants(const Problem<Complex>&);
template std::vector<Entrant> cusparse_reuse_entrants(const Problem<double>&);
template std::vector<Entrant> cusparse_reuse_entrants(const Problem<Complex>&);

}  // namespace slant::bench
