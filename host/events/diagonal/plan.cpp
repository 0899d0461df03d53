#include "events/diagonal/plan.hpp"

#include "events/diagonal/outline.hpp"

namespace slant::detail {
namespace {

/// Fills each group with as many whole diagonals as fit, and at least one. Empty without terms.
std::vector<int> find_group_starts(std::span<const kernels::DiagonalTerm> terms) {
  std::vector<int> starts;
  const auto count = static_cast<int>(terms.size());
  for (int first = 0, last = 0; first < count; first = last) {
    while (last < count && terms[last].result == terms[first].result) ++last;
    if (starts.empty() || last - starts.back() > kernels::terms_per_group) starts.push_back(first);
  }
  if (count > 0) starts.push_back(count);
  return starts;
}

template <class M>
kernels::DiagonalOperand<M> as_operand(const DiagonalStorage<M>* storage, bool captured) {
  if (storage == nullptr) return {};
  if (captured) storage->note_capture();
  return {storage->view(), static_cast<int>(storage->pattern().diagonals())};
}

}  // namespace

template <class T>
auto DiagonalPlan<T>::compute(Request request, ResultUse use) -> std::shared_ptr<DiagonalPlan> {
  const DiagonalFormula<M> formula{
      request.combination, request.a ? diagonals_of(*request.a) : nullptr,
      request.b ? diagonals_of(*request.b) : nullptr, lower(request.alpha), lower(request.beta)};
  if ((request.a && formula.a == nullptr) || (request.b && formula.b == nullptr)) return nullptr;
  std::optional<ResultOutline<M>> outline = outline_result(formula, use == ResultUse::once);
  if (!outline) return nullptr;

  const Device device = (formula.a != nullptr ? formula.a : formula.b)->device();
  const TilePattern& pattern = outline->pattern;
  const FormatFacts facts{pattern.rows(), pattern.cols(), pattern.entries(),
                          pattern.row_without_diagonal()};
  auto storage = std::make_unique<DiagonalStorage<M>>(
      device, std::move(outline->pattern), std::move(outline->stored),
      std::move(outline->constants), std::initializer_list{formula.a, formula.b});
  const Matrix<T> result = as_matrix<T>(
      device, facts, {std::move(storage), {.reason = "its operands are in diagonal formats"}});
  return std::make_shared<DiagonalPlan>(result, std::move(request), formula, outline->terms, use);
}

template <class T>
DiagonalPlan<T>::DiagonalPlan(const Matrix<T>& result, Request request,
                              const DiagonalFormula<M>& formula,
                              std::span<const kernels::DiagonalTerm> terms, ResultUse use)
    : PlanState<T>(result, MatrixForm::format),
      request_(std::move(request)),
      formula_(formula),
      terms_(result.device(), terms),
      group_starts_(result.device(), find_group_starts(terms)) {
  DiagonalPlan::recompute();
  if (use == ResultUse::once || formula.combination != Combination::product) return;
  report_.products = count_products_by_tiles(formula.a->pattern(), formula.b->pattern());
  report_.workspace_bytes = terms_.bytes() + group_starts_.bytes();
  if (report_.products > 0) {
    report_.match_rate =
        1 - static_cast<double>(result.nnz()) / static_cast<double>(report_.products);
  }
}

template <class T>
void DiagonalPlan<T>::recompute() const {
  if (terms_.size() == 0) return;
  const Device& device = terms_.device();
  const bool captured = device.state().is_captured();
  const kernels::DiagonalTerms<M> terms{
      as_operand(formula_.a, captured),
      as_operand(formula_.b, captured),
      as_operand(this->result().state()->storage().fused(), captured),
      terms_.data(),
      group_starts_.data(),
      static_cast<int>(group_starts_.size() - 1)};
  if (formula_.combination == Combination::product) {
    launch(device, kernels::MultiplyDiagonals<M>{terms});
  } else {
    launch(device,
           kernels::AddDiagonals<M>{terms, formula_.alpha, formula_.beta,
                                    formula_.combination == Combination::conjugate_transpose});
  }
}

template <class T>
Index DiagonalPlan<T>::recompute_bytes() const noexcept {
  Index bytes = this->result().state()->storage().streamed_bytes();
  for (const DiagonalStorage<M>* operand : {formula_.a, formula_.b}) {
    if (operand != nullptr) bytes += operand->streamed_bytes();
  }
  return bytes;
}

#define SLANT_INSTANTIATE(T) template class DiagonalPlan<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
