#pragma once

#include <optional>

#include "formats/stream_arrays.hpp"
#include "select/choose_storage.hpp"
#include "slant/arithmetic.hpp"

namespace slant::detail {

template <class T>
EventStream<T> as_matrix(std::shared_ptr<const TypedStream<T>> arrays) {
  return Matrix<T>(std::make_shared<MatrixState<T>>(std::move(arrays), choose_storage<Lowered<T>>));
}

/// One that is born in a format.
template <class T>
EventStream<T> as_matrix(const Device& device, const FormatFacts& facts,
                         Chosen<Lowered<T>> chosen) {
  return Matrix<T>(std::make_shared<MatrixState<T>>(device, facts, std::move(chosen),
                                                    choose_storage<Lowered<T>>));
}

/// A matrix as the merge kernels read it. Its arrays last, and follow it, as long as this does.
template <class T>
class CsrOperand {
public:
  explicit CsrOperand(const Matrix<T>& matrix)
      : state_(matrix.state()), arrays_(state_->arrays()) {}

  const TypedStream<T>& operator*() const noexcept { return *arrays_; }
  const TypedStream<T>* operator->() const noexcept { return arrays_.get(); }

  /// The present ones.
  const Lowered<T>* values() const {
    state_->catch_up(MatrixForm::arrays);
    return arrays_->values();
  }

private:
  std::shared_ptr<MatrixState<T>> state_;
  std::shared_ptr<const TypedStream<T>> arrays_;
};

/// What a `Plan` does.
template <class T>
class PlanState {
public:
  /// `written` is the form of the result that `recompute` writes. The matrix sees to the rest.
  PlanState(const Matrix<T>& result, MatrixForm written) : result_(result), written_(written) {
    result_.state()->set_planned(true);
  }
  PlanState(const PlanState&) = delete;
  PlanState& operator=(const PlanState&) = delete;
  virtual ~PlanState() { result_.state()->set_planned(false); }

  const Matrix<T>& result() const noexcept { return result_; }
  MatrixForm written() const noexcept { return written_; }
  virtual void recompute() const = 0;
  virtual Index recompute_bytes() const noexcept = 0;

private:
  Matrix<T> result_;
  MatrixForm written_;
};

/// One that writes plain CSR.
template <class T>
class CsrPlanState : public PlanState<T> {
public:
  explicit CsrPlanState(std::shared_ptr<const TypedStream<T>> target)
      : PlanState<T>(as_matrix(target), MatrixForm::arrays), target_(std::move(target)) {}

  const TypedStream<T>& target() const noexcept { return *target_; }

private:
  std::shared_ptr<const TypedStream<T>> target_;
};

/// Nothing if it would take more than `most_products`, which one pass over A shows.
template <Scalar T>
std::optional<MultiplyPlan<T>> plan_multiply_within(const Matrix<T>& a, const Matrix<T>& b,
                                                    const MultiplyOptions& options,
                                                    Index most_products);

}  // namespace slant::detail
