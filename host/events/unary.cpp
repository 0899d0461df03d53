// Operations with one operand.
#include "events/diagonal/plan.hpp"

namespace slant {
namespace detail {
namespace {

template <class T>
class TransposeState final : public CsrPlanState<T> {
public:
  TransposeState(const Matrix<T>& a, bool conjugated)
      : CsrPlanState<T>(TypedStream<T>::make(a.device(), a.cols(), a.rows(),
                                             Offsets(a.device(), a.cols() + 1, a.nnz()),
                                             "the transpose")),
        a_(a),
        map_(Rearrangement::transpose(a.device(), a_->pattern, this->target().offsets.writer(),
                                      this->target().entries.columns.data())),
        conjugated_(conjugated) {
    TransposeState::recompute();
  }

  void recompute() const override {
    map_.gather(a_->device, a_.values(), this->target().own_values(), conjugated_);
  }

  Index recompute_bytes() const noexcept override {
    return 2 * a_->pattern.entries * Index{sizeof(T)} + map_.bytes();
  }

private:
  CsrOperand<T> a_;
  Rearrangement map_;
  bool conjugated_;
};

template <class T>
Plan<T> transposed(const Matrix<T>& a, bool conjugated, ResultUse use) {
  const auto combination = conjugated ? Combination::conjugate_transpose : Combination::transpose;
  if (auto plan = DiagonalPlan<T>::compute({combination, {}, a}, use)) return Plan<T>(plan);
  return Plan<T>(std::make_shared<TransposeState<T>>(a, conjugated));
}

}  // namespace
}  // namespace detail

template <Scalar T>
Plan<T> plan_transpose(const Matrix<T>& a) {
  return detail::transposed(a, false, detail::ResultUse::in_plan);
}

template <Scalar T>
Plan<T> plan_conjugate_transpose(const Matrix<T>& a) {
  return detail::transposed(a, true, detail::ResultUse::in_plan);
}

template <Scalar T>
EventStream<T> transpose(const Matrix<T>& a) {
  return detail::transposed(a, false, detail::ResultUse::once).result();
}

template <Scalar T>
EventStream<T> conjugate_transpose(const Matrix<T>& a) {
  return detail::transposed(a, true, detail::ResultUse::once).result();
}

template <Scalar T>
EventStream<T> scale(std::type_identity_t<T> alpha, const Matrix<T>& a) {
  using namespace detail;
  if (const auto plan = DiagonalPlan<T>::compute({Combination::sum, a, {}, alpha}, ResultUse::once))
    return plan->result();
  const CsrOperand given(a);
  auto result =
      TypedStream<T>::with_pattern(a.device(), as_csr(given->pattern), a.nnz(), "the multiple");
  launch(a.device(), kernels::ScaleValues<Lowered<T>>{a.nnz(), lower(alpha), given.values(),
                                                      result->own_values()});
  return as_matrix(std::move(result));
}

template <Scalar T>
EventStream<T> drop_zeros(const Matrix<T>& a) {
  using namespace detail;
  const Device& device = a.device();
  const CsrOperand given(a);
  Array<int> flags(device, a.nnz() + 1);
  launch(device, kernels::FlagNonzeros<Lowered<T>>{a.nnz(), given.values(), flags.data()});
  const Offsets ranks = Offsets::from_counts(std::move(flags));
  auto kept = TypedStream<T>::make(device, a.rows(), a.cols(),
                                   Offsets(device, a.rows() + 1, ranks.total()), "the result");
  launch(device,
         kernels::KeepFlagged<Lowered<T>>{std::max(a.nnz(), a.rows() + 1), given->pattern,
                                          given.values(), ranks.reader(), kept->offsets.writer(),
                                          kept->entries.columns.data(), kept->own_values()});
  return as_matrix(std::move(kept));
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define SLANT_INSTANTIATE(T)                                     \
  template Plan<T> plan_transpose(const Matrix<T>&);             \
  template Plan<T> plan_conjugate_transpose(const Matrix<T>&);   \
  template EventStream<T> transpose(const Matrix<T>&);           \
  template EventStream<T> conjugate_transpose(const Matrix<T>&); \
  template EventStream<T> scale<T>(T, const Matrix<T>&);         \
  template EventStream<T> drop_zeros(const Matrix<T>&);
// NOLINTEND(bugprone-macro-parentheses)
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
