#include "select/ranking.hpp"

#include <algorithm>

#include "core/checks.hpp"
#include "select/decision_tree.hpp"
#include "select/diagonal_survey.hpp"

namespace slant::detail {
namespace {

/// What building each takes beyond building CSR, in CSR products.
constexpr ByLabel<double> conversion_products{10, 20, 12, 2, 0};

constexpr Index max_storage_over_csr = 4;

/// Formats with this much more work than the leanest do not win.
constexpr double hopeless_work = 1.6;
constexpr double clearly_more_work = 1.15;
constexpr double sure_enough = 0.85;

/// The fill of a plain stencil's tiles, whose only gaps are at the grid's edges.
constexpr double stencil_fill = 0.8;

/// A trial costs a conversion and some products, and gains perhaps a tenth.
constexpr Index products_per_trial = 300;
constexpr Index max_contenders = 3;

/// Below this, a product is too short for a clock to judge.
constexpr Index least_timed_entries = Index{1} << 17;

double work_over_csr(const Analysis& analysis, Label label) {
  return ratio(analysis.work[label], analysis.work[csr_label]);
}

/// A pattern with many almost empty diagonals goes through hash tables as large as the matrix.
double conversion_cost(const Features& f, Label label) {
  constexpr double hashing_factor = 30;
  const bool takes_every_diagonal = label == diagonal_label || label == indexbdia_label;
  const bool hashed = f.diagonals * kernels::ceil_div(f.rows, kernels::tile_rows) > 2 * f.nnz;
  return conversion_products[label] * (takes_every_diagonal && hashed ? hashing_factor : 1);
}

bool is_eligible(const Analysis& analysis, Label label, Index expected_products) {
  if (label == csr_label) return true;
  const double strays = analysis.features.remainder_share;
  if (label == remainder_label && (strays == 0 || strays > max_remainder_share)) return false;
  // With a remainder a solver's passes run unfused, so it must save clearly. A grid's periodic
  // wrap-around does not.
  if (label == remainder_label && is_eligible(analysis, diagonal_label, expected_products) &&
      work_over_csr(analysis, diagonal_label) <
          clearly_more_work * work_over_csr(analysis, label)) {
    return false;
  }
  if (analysis.likely_bytes[label] > max_storage_over_csr * analysis.likely_bytes[csr_label]) {
    return false;
  }
  // Constant diagonals count as stored, because an update may make them so.
  if (analysis.slots[label] > max_slots_per_entry * analysis.features.nnz) return false;
  // A regular format is somewhat faster than CSR even at the same bytes.
  const double gain = std::max(1 - work_over_csr(analysis, label), 0.1);
  return gain * static_cast<double>(expected_products) > conversion_cost(analysis.features, label);
}

}  // namespace

bool worth_analysing(Index expected_products) {
  return expected_products >= 16;
}

Ranking rank(const Analysis& analysis, DeviceKind device, const MatrixOptions& options) {
  Ranking ranking;
  std::vector<Label>& labels = ranking.labels;
  for (const Label label :
       {diagonal_label, remainder_label, indexbdia_label, sell_label, csr_label}) {
    if (is_eligible(analysis, label, options.expected_products)) labels.push_back(label);
  }
  const auto work = [&](Label label) { return work_over_csr(analysis, label); };
  std::ranges::stable_sort(labels, {}, work);
  const Label leanest = labels.front();
  const double least = work(leanest);
  Index hopeful = std::ranges::count_if(
      labels, [&](Label label) { return work(label) <= hopeless_work * least; });

  const DecisionTree* tree =
      options.model ? &options.model->tree() : DecisionTree::built_in(device);
  if (labels.size() == 1) {
    ranking.reason = "no other format is small enough, and would repay its conversion";
  } else if (tree != nullptr) {
    const DecisionTree::Verdict verdict = tree->judge(analysis.features);
    // A caller's own model is trusted with every candidate.
    if (options.model) hopeful = std::ssize(labels);
    std::ranges::stable_sort(labels.begin(), labels.begin() + hopeful, std::greater{},
                             [&](Label label) { return verdict.scores[label]; });
    ranking.confidence = hopeful == 1 ? 1 : verdict.scores[labels.front()];
    ranking.reason =
        hopeful == 1
            ? fmt::format("every other format would take over {} times the work", hopeless_work)
            : fmt::format("the model favours '{}'{}{}", label_names[labels.front()],
                          verdict.path.empty() ? "" : " where ", verdict.path);
    // The tree saw few matrices. CSR aside, a format with clearly less work seldom loses by much.
    if (!options.model && leanest != csr_label &&
        work(labels.front()) > clearly_more_work * least) {
      const auto place = std::ranges::find(labels, leanest);
      std::rotate(labels.begin(), place, place + 1);
      ranking.confidence = std::min(ranking.confidence, 0.5);
      ranking.reason += fmt::format(", but '{}' is less work", label_names[leanest]);
    }
  } else if ((leanest == diagonal_label && analysis.features.tile_fill >= stencil_fill) ||
             (leanest == indexbdia_label && analysis.features.block_fill >= stencil_fill)) {
    // It reads no index and gathers nothing, so a format that also moves more cannot beat it.
    ranking.reason = fmt::format(
        "its diagonals are nearly full, and a product is the least work, {:.2g} of CSR's", least);
  } else {
    // Sure where the runner-up moves a third more.
    ranking.confidence = std::min(0.5 + 1.5 * (work(labels[1]) / least - 1), 1.0);
    ranking.reason = fmt::format(
        "a product is the least work, {:.2g} of CSR's, by the bytes that it moves", least);
  }

  if (ranking.confidence < sure_enough && options.allow_timing &&
      analysis.features.nnz >= least_timed_entries) {
    ranking.contenders =
        std::min({hopeful, max_contenders, 1 + options.expected_products / products_per_trial});
  }
  return ranking;
}

}  // namespace slant::detail
