#include <algorithm>
#include <array>

#include "peers/mkl_calls.hpp"
#include "peers/vendors.hpp"

namespace slant::bench {
namespace {

using mkl::check;
using Handle = std::shared_ptr<sparse_matrix>;

constexpr sparse_operation_t as_it_is = SPARSE_OPERATION_NON_TRANSPOSE;

struct Method {
  const char* name;
  void (*combine)(sparse_matrix_t a, sparse_matrix_t b, sparse_matrix_t* c);
  bool orders = true;
};

template <Scalar T>
void add_handles(sparse_matrix_t a, sparse_matrix_t b, sparse_matrix_t* c) {
  constexpr auto add =
      mkl::pick<T>(mkl_sparse_s_add, mkl_sparse_d_add, mkl_sparse_c_add, mkl_sparse_z_add);
  check(add(as_it_is, a, T{1}, b, c), "mkl_sparse_add");
}

void multiply_by_spmm(sparse_matrix_t a, sparse_matrix_t b, sparse_matrix_t* c) {
  check(mkl_sparse_spmm(as_it_is, a, b, c), "mkl_sparse_spmm");
}

template <sparse_request_t Stage = SPARSE_STAGE_FULL_MULT>
void multiply_by_sp2m(sparse_matrix_t a, sparse_matrix_t b, sparse_matrix_t* c) {
  constexpr matrix_descr general{SPARSE_MATRIX_TYPE_GENERAL, SPARSE_FILL_MODE_FULL,
                                 SPARSE_DIAG_NON_UNIT};
  check(mkl_sparse_sp2m(as_it_is, general, a, as_it_is, general, b, Stage, c), "mkl_sparse_sp2m");
}

template <Scalar T>
std::vector<Method> methods_for(Operation operation) {
  if (operation == Operation::multiply) {
    return {{"spmm, order", multiply_by_spmm}, {"sp2m, order", multiply_by_sp2m<>}};
  }
  // A sum is not promised to be sorted, but it counts without the sort if it passes the check.
  return {{"add", add_handles<T>, false}, {"add, order", add_handles<T>}};
}

/// MKL's own arrays.
template <Scalar T>
CsrView<T> arrays_of(const Handle& matrix) {
  constexpr auto expose = mkl::pick<T>(mkl_sparse_s_export_csr, mkl_sparse_d_export_csr,
                                       mkl_sparse_c_export_csr, mkl_sparse_z_export_csr);
  sparse_index_base_t base{};
  int rows = 0;
  int cols = 0;
  int* starts = nullptr;
  int* ends = nullptr;
  int* columns = nullptr;
  T* values = nullptr;
  check(expose(matrix.get(), &base, &rows, &cols, &starts, &ends, &columns, &values),
        "mkl_sparse_export_csr");
  if (ends != starts + 1) throw Error("MKL's result is not CSR in three arrays");
  const Device host = Device::cpu();
  return {rows,
          cols,
          IndexView(host, starts, rows + Index{1}),
          IndexView(host, columns, starts[rows]),
          {host, values, starts[rows]}};
}

template <Scalar T>
Outcome outcome_of(const Handle& result) {
  return [result] { return download(Device::cpu(), arrays_of<T>(result)); };
}

template <Scalar T>
std::vector<Handle> handles_of(const Problem<T>& problem) {
  return problem.wrapped([](const Csr<T>& a) {
    return Handle(mkl::describe_csr(*a.pattern, a.values.data()), mkl_sparse_destroy);
  });
}

template <Scalar T>
Computation prepare(const Problem<T>& problem, const Method& method) {
  return [operands = handles_of(problem), method]() -> Outcome {
    const Handle result =
        fold_from_right(operands, [&](const Handle& a, const Handle& b, bool last) {
          sparse_matrix_t raw = nullptr;
          method.combine(a.get(), b.get(), &raw);
          Handle c(raw, mkl_sparse_destroy);
          if (last && method.orders) check(mkl_sparse_order(raw), "mkl_sparse_order");
          return c;
        });
    return outcome_of<T>(result);
  };
}

/// On a result that has its pattern, sp2m's last stage computes the values alone. MKL does not
/// promise that this keeps an order of the columns, so `orders_again` sorts them each time.
template <Scalar T>
Computation prepare_reuse(const Problem<T>& problem, bool orders_again) {
  std::vector<std::array<Handle, 3>> steps;
  const Handle result =
      fold_from_right(handles_of(problem), [&](const Handle& a, const Handle& b, bool last) {
        sparse_matrix_t raw = nullptr;
        multiply_by_sp2m(a.get(), b.get(), &raw);
        steps.push_back({a, b, Handle(raw, mkl_sparse_destroy)});
        if (last) check(mkl_sparse_order(raw), "mkl_sparse_order");
        return steps.back()[2];
      });
  // So that only computing them again can pass the check.
  for (const auto& [a, b, c] : steps) {
    const auto values = arrays_of<T>(c).values;
    std::fill_n(const_cast<T*>(values.data()), values.size(), T{1});
  }
  return [steps, result, orders_again] {
    for (const auto& [a, b, c] : steps) {
      sparse_matrix_t raw = c.get();
      multiply_by_sp2m<SPARSE_STAGE_FINALIZE_MULT>(a.get(), b.get(), &raw);
    }
    if (orders_again) check(mkl_sparse_order(result.get()), "mkl_sparse_order");
    return outcome_of<T>(result);
  };
}

}  // namespace

template <Scalar T>
std::vector<Entrant> mkl_entrants(const Problem<T>& problem) {
  mkl::match_slant(problem.device());
  std::vector<Entrant> entrants;
  for (const Method& method : methods_for<T>(problem.operation)) {
    entrants.push_back(
        {mkl_name(), method.name, [&problem, method] { return prepare(problem, method); }});
  }
  return entrants;
}

template <Scalar T>
std::vector<Entrant> mkl_reuse_entrants(const Problem<T>& problem) {
  mkl::match_slant(problem.device());
  return {{mkl_name(), "sp2m FINALIZE_MULT", [&problem] { return prepare_reuse(problem, false); }},
          {mkl_name(), "sp2m FINALIZE_MULT, order",
           [&problem] { return prepare_reuse(problem, true); }}};
}

template std::vector<Entrant> mkl_reuse_entrants(const Problem<double>&);
template std::vector<Entrant> mkl_reuse_entrants(const Problem<Complex>&);
template std::vector<Entrant> mkl_entrants(const Problem<double>&);
template std::vector<Entrant> mkl_entrants(const Problem<Complex>&);

}  // namespace slant::bench
