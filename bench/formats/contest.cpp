#include "formats/contest.hpp"

#include <algorithm>
#include <deque>

#include "spmv/checked_vectors.hpp"

namespace slant::bench {
namespace {

constexpr Index most_storage_over_csr = 4;

/// The name by which a model knows a way to store a matrix.
std::string label_of(Format format, bool remainder) {
  if (format == Format::indexbdia || format == Format::sell || format == Format::csr) {
    return std::string(to_string(format));
  }
  return remainder ? "remainder" : "diagonal";
}

struct Label {
  std::string name;
  MatrixOptions options;
};

std::vector<Label> labels_that_fit(const std::vector<Candidate>& candidates) {
  const auto csr = std::ranges::find(candidates, Format::csr, &Candidate::format);
  if (csr == candidates.end()) throw Error("the classifier did not consider CSR");
  std::vector<Label> labels{{"diagonal", {.selector = Selector::class_rule}},
                            {"remainder", {.remainder = true, .selector = Selector::class_rule}},
                            {"indexbdia", {.format = Format::indexbdia}},
                            {"sell", {.format = Format::sell}},
                            {"csr", {.format = Format::csr}}};
  std::erase_if(labels, [&](const Label& label) {
    return std::ranges::none_of(candidates, [&](const Candidate& candidate) {
      return label_of(candidate.format, candidate.remainder) == label.name &&
             candidate.storage_bytes <= most_storage_over_csr * csr->storage_bytes;
    });
  });
  return labels;
}

/// The different ways in which one matrix was stored. Timing equal ones twice would only add noise.
template <Scalar T>
class Entrants {
public:
  Entrants(const Device& device, const Csr<T>& host) : vectors_(device, host) {}

  /// Checks its product, and returns its place among `products()`.
  std::size_t enter(Matrix<T> a) {
    const auto key = [](const Matrix<T>& m) {
      return std::tuple(m.format(), m.selection().remainder, m.selection().block_size,
                        m.product_bytes());
    };
    const auto equal = std::ranges::find(matrices_, key(a), key);
    if (equal != matrices_.end()) return static_cast<std::size_t>(equal - matrices_.begin());

    const Matrix<T>& kept = matrices_.emplace_back(std::move(a));
    if (!vectors_.gives_product(products_.emplace_back(vectors_.product_with(kept)))) {
      throw Error("the product is wrong as " + label(matrices_.size() - 1));
    }
    return matrices_.size() - 1;
  }

  const Matrix<T>& operator[](std::size_t place) const { return matrices_[place]; }
  const std::vector<Work>& products() const { return products_; }

  std::string label(std::size_t place) const {
    return label_of(matrices_[place].format(), matrices_[place].selection().remainder);
  }

private:
  CheckedVectors<T, T> vectors_;
  std::deque<Matrix<T>> matrices_;  // The products refer to them.
  std::vector<Work> products_;
};

Figures features_of(const Selection& selection) {
  if (!selection.features) throw Error("the classifier gave no features");
  Figures figures;
  for (const auto& [name, value] : named(*selection.features)) figures.emplace_back(name, value);
  return figures;
}

Effort effort_for(const Device& device, const Settings& settings) {
  if (settings.smoke) return {};
  // Many short turns, because the bandwidth of a shared machine drifts.
  return {is_gpu(device) ? 7 : 15, 0.001};
}

}  // namespace

template <Scalar T>
void hold_contest(const Device& device, const Settings& settings, const Csr<T>& host, Row& row) {
  const auto uploaded = is_gpu(device) ? std::optional(copy_to(device, host)) : std::nullopt;
  const CsrView<T> csr = uploaded ? uploaded->view() : host.view();
  Entrants<T> entrants(device, host);
  const auto enter = [&](const MatrixOptions& options) {
    return entrants.enter(Matrix<T>(device, csr, options));
  };
  const std::size_t untimed = enter({.allow_timing = false, .model = settings.model});
  const std::size_t automatic = enter({.model = settings.model});

  const Selection& selection = entrants[untimed].selection();
  std::vector<std::pair<std::string, std::size_t>> places;
  Figures bytes;
  for (const Label& label : labels_that_fit(selection.candidates)) {
    try {
      const std::size_t place = enter(label.options);
      places.emplace_back(label.name, place);
      bytes.emplace_back(label.name, entrants[place].product_bytes());
    } catch (const OutOfMemory&) {
      row.note += label.name + " did not fit. ";  // Its size was only an estimate.
    }
  }
  row.verified = true;
  row.details = {{"features", features_of(selection)},
                 {"confidence", selection.confidence},
                 {"label", entrants.label(automatic)},
                 {"untimed_label", entrants.label(untimed)},
                 {"label_bytes", bytes}};
  if (!times_are_real(device)) return;

  const std::vector<Timing> timings =
      time_in_turn(device, entrants.products(), effort_for(device, settings));
  Figures seconds;
  for (const auto& [name, place] : places) seconds.emplace_back(name, timings[place].median);
  const auto& [best_name, best] = *std::ranges::min_element(
      places, {}, [&](const auto& label) { return timings[label.second].median; });
  row.timing = timings[automatic];
  row.peer = best_name;
  row.peer_timing = timings[best];
  row.details.insert(row.details.end(),
                     {{"label_seconds", seconds},
                      {"untimed_seconds", timings[untimed].median},
                      {"over_best", timings[automatic].median / timings[best].median},
                      {"untimed_over_best", timings[untimed].median / timings[best].median}});
}

template void hold_contest(const Device&, const Settings&, const Csr<double>&, Row&);
template void hold_contest(const Device&, const Settings&, const Csr<Complex>&, Row&);

}  // namespace slant::bench
