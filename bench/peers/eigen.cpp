#include <fmt/core.h>

#include <Eigen/SparseCore>

#include "peers/vendors.hpp"

namespace slant::bench {
namespace {

template <Scalar T>
using Sparse = Eigen::SparseMatrix<T, Eigen::RowMajor, int>;

/// An operand's arrays, or those of a result and their owner.
template <Scalar T>
struct Mapped {
  CsrView<T> arrays;
  std::shared_ptr<const Sparse<T>> owner{};

  Eigen::Map<const Sparse<T>> map() const {
    return {arrays.rows,
            arrays.cols,
            arrays.values.size(),
            static_cast<const int*>(arrays.row_offsets.data()),
            static_cast<const int*>(arrays.columns.data()),
            arrays.values.data()};
  }
};

/// Eigen keeps its results sorted. Its `pruned` product drops zeros, so it solves another problem.
template <Scalar T>
Mapped<T> combine(const Problem<T>& problem, const Mapped<T>& a, const Mapped<T>& b) {
  const auto c = std::make_shared<Sparse<T>>();
  if (problem.operation == Operation::add) {
    *c = a.map() + b.map();
  } else {
    *c = a.map() * b.map();
  }
  c->makeCompressed();
  const Device& host = problem.device();
  return {{c->rows(),
           c->cols(),
           IndexView(host, c->outerIndexPtr(), c->rows() + 1),
           IndexView(host, c->innerIndexPtr(), c->nonZeros()),
           {host, c->valuePtr(), c->nonZeros()}},
          c};
}

template <Scalar T>
Computation prepare(const Problem<T>& problem) {
  const auto operands = problem.wrapped([](const Csr<T>& a) { return Mapped<T>{a.view()}; });
  return [&problem, operands]() -> Outcome {
    const Mapped<T> result = fold_from_right(
        operands,
        [&](const Mapped<T>& a, const Mapped<T>& b, bool) { return combine(problem, a, b); });
    return [result] { return download(Device::cpu(), result.arrays); };
  };
}

}  // namespace

template <Scalar T>
std::vector<Entrant> eigen_entrants(const Problem<T>& problem) {
  return {{fmt::format("Eigen {}.{}", EIGEN_WORLD_VERSION, EIGEN_MAJOR_VERSION),
           problem.operation == Operation::add ? "A + B" : "A * B",
           [&problem] { return prepare(problem); }}};
}

template std::vector<Entrant> eigen_entrants(const Problem<double>&);
template std::vector<Entrant> eigen_entrants(const Problem<Complex>&);

}  // namespace slant::bench
