// What the add and multiply suites see of the peers.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "harness/array.hpp"

namespace slant::bench {

enum class Operation { add, multiply };

/// Two or more operands on one device. They are combined from the right, as in R(AP).
template <Scalar T>
struct Problem {
  Operation operation;
  std::vector<Csr<T>> operands{};

  const Device& device() const noexcept { return operands.front().device(); }

  /// The operands, each as `wrap` gives it in a library's own type.
  template <class Wrap>
  auto wrapped(const Wrap& wrap) const {
    std::vector<std::invoke_result_t<Wrap, const Csr<T>&>> matrices;
    matrices.reserve(operands.size());
    for (const Csr<T>& operand : operands) matrices.push_back(wrap(operand));
    return matrices;
  }
};

/// `step(left, right, last)` makes a matrix. Only the last one need have sorted columns.
template <class M>
M fold_from_right(const std::vector<M>& operands, const auto& step) {
  M result = operands.back();
  for (std::size_t left = operands.size() - 1; left-- > 0;) {
    result = step(operands[left], result, left == 0);
  }
  return result;
}

/// Holds a result where its library left it. A call copies it to the host, as it is.
using Outcome = std::function<AnyCsr()>;

/// What is timed.
using Computation = std::function<Outcome()>;

/// One of the ways in which a library can solve a problem, which must outlive it.
struct Entrant {
  std::string library;
  std::string method;
  std::function<Computation()> prepare;
};

inline constexpr const char* missing_arithmetic_peers_note =
    "MKL, GraphBLAS and Eigen are missing; `make bench` installs them";

/// From CSR to sorted CSR. Empty for the CPU in a build without peers.
template <Scalar T>
std::vector<Entrant> arithmetic_entrants(const Problem<T>& problem);

/// Those that compute the values alone, once prepared. cuSPARSE's and MKL's products have them.
template <Scalar T>
std::vector<Entrant> values_only_entrants(const Problem<T>& problem);

}  // namespace slant::bench
