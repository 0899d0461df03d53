#pragma once

#include <map>

#include "solve/methods/iteration.hpp"

namespace slant::detail {

/// The methods that a solver has used, and the vectors of the one in use.
template <class T>
class Equipment {
public:
  Equipment(const LinearOperator<T>& a, const TGmresOptions<T>& options);

  /// Readies a method. The vectors may move. If it throws, the last method is still ready.
  void ready(Method method, Operator<T>& a, const std::optional<PreconditionerTraits>& traits,
             std::size_t scratch_bytes);

  Method method() const noexcept { return method_; }
  int restart() const noexcept { return restart_; }
  Iteration<T>& iteration() const { return *iterations_.at(method_); }
  kernels::Basis<T> vectors() const noexcept;

  /// A vector that no method uses.
  T* spare() const noexcept { return vectors()[-1]; }
  void* scratch() const noexcept { return vectors()[vector_count_]; }

private:
  Device device_;
  Index size_;
  int restart_;
  Workspace workspace_;
  std::map<Method, OwnedIteration<T>> iterations_;
  Method method_ = Method::gmres;
  int vector_count_ = 0;
};

}  // namespace slant::detail
