#include "select/analysis.hpp"

#include <algorithm>
#include <cmath>

#include "core/reducer.hpp"
#include "formats/class_rule.hpp"
#include "formats/csr_storage.hpp"
#include "formats/sell_storage.hpp"
#include "formats/split_storage.hpp"
#include "select/storage_bounds.hpp"

namespace slant {
namespace detail {
namespace {

using kernels::tile_rows;

Index scaled(Index count, double factor) {
  constexpr double beyond_any_machine = 0x1p60;
  return std::llround(std::min(static_cast<double>(count) * factor, beyond_any_machine));
}

/// Fills in the features that need no kernel, and queues the one that measures the rows.
void start_measuring(Reducer& reducer, const CsrInput& csr, Features& f) {
  f.rows = csr.pattern().rows;
  f.cols = csr.pattern().cols;
  f.nnz = csr.entries();
  f.mean_row_length = ratio(f.nnz, f.rows);
  f.diagonals = csr.diagonals().size();
  launch(reducer.device(),
         kernels::MeasureRows{kernels::ceil_div(f.rows, kernels::MeasureRows::slice_rows),
                              csr.pattern(), f.mean_row_length, reducer.sums(Reducer::survey)});
}

/// Fills in the other exact features. Returns Sliced ELL's slots.
Index finish_measuring(Reducer& reducer, Features& f) {
  const auto [squares, sell_slots, longest] = reducer.read<std::array<double, 3>>(Reducer::survey);
  f.max_row_length = static_cast<Index>(std::max(longest, 0.0));
  f.row_length_variance = squares / static_cast<double>(f.rows);
  f.dia_fill = ratio(f.nnz, f.diagonals * f.rows);
  f.ell_fill = ratio(f.nnz, f.max_row_length * f.rows);
  f.sell_fill = static_cast<double>(f.nnz) / sell_slots;
  return std::llround(sell_slots);
}

/// The entries in tiles whose columns lie within 16 bits of each other.
double local_share(const Sample& sample) {
  Index local = 0;
  for (const Sample::Tile& tile : sample.tiles()) {
    // Counted from the tile's first row.
    Index least = max_dimension;
    Index end = -max_dimension;
    for (const Sample::Stretch& stretch : tile.stretches) {
      const Index offset = sample.offsets()[stretch.diagonal];
      least = std::min(least, offset + stretch.rows.first());
      end = std::max(end, offset + stretch.rows.last() + 1);
    }
    if (end - least <= 1 << 16) local += tile.entries;
  }
  return ratio(local, sample.entries());
}

/// Turns what a sample holds into what each format would take for the whole matrix.
class Estimator {
public:
  Estimator(const Machine& machine, const Features& features, Index value_bytes, double scale,
            double new_shape_share)
      : machine_(machine),
        f_(features),
        value_bytes_(value_bytes),
        scale_(scale),
        new_shapes_(new_shape_share) {}

  Index slots(const DiagonalLoad& load) const { return scaled(load.slots, scale_); }

  /// A constant slot moves no value, but loads an element of x from the cache.
  Index constant_work(const DiagonalLoad& load) const {
    return scaled((load.slots - load.stored_slots) * value_bytes_,
                  scale_ * machine_.cached_byte_cost);
  }

  /// `padding` is the slots that the format has beyond BRCSD-II's, which a product does not read.
  Candidate diagonal(Format format, const DiagonalLoad& load, Index padding) const {
    const double stored_share = ratio(load.stored_slots, load.slots);
    const Index streamed =
        scaled(load.stored_slots * value_bytes_, scale_) +
        scaled(load.crossings * Index{sizeof(kernels::Segment)}, scale_ * new_shapes_) +
        kernels::ceil_div(f_.rows, tile_rows) * Index{sizeof(kernels::Tile)};
    const auto padding_bytes = scaled(padding, stored_share * static_cast<double>(value_bytes_));
    return {format, false, streamed + padding_bytes, streamed + vectors()};
  }

  Candidate with_remainder(Format format, const DiagonalLoad& kept, Index strays) const {
    Candidate candidate = diagonal(format, kept, 0);
    const Index in_longest_row = f_.max_row_length - std::llround(f_.mean_row_length);
    const Index stray_rows = std::clamp<Index>(strays - in_longest_row + 1, 1, f_.rows);
    const Index store = csr_bytes(stray_rows, strays, value_bytes_) + stray_rows * 4;
    // The second pass reads and writes whole cache lines of y, and reads x again.
    const Index revisited = 3 * std::min(stray_rows * 64, f_.rows * value_bytes_);
    candidate.remainder = true;
    candidate.storage_bytes += store + strays * Index{sizeof(Index)};
    candidate.product_bytes += store + revisited;
    return candidate;
  }

  Candidate csr() const {
    return general(Format::csr,
                   [&](Index width) { return csr_bytes(f_.rows, f_.nnz, value_bytes_, width); });
  }

  Candidate sell(Index slots) const {
    Candidate candidate = general(
        Format::sell, [&](Index width) { return sell_bytes(f_.rows, slots, value_bytes_, width); });
    candidate.storage_bytes += f_.rows * Index{sizeof(Index)};
    return candidate;
  }

private:
  Index vectors() const { return (f_.rows + f_.cols) * value_bytes_; }

  template <class Bytes>
  Candidate general(Format format, Bytes for_column_width) const {
    const Index bytes = scaled(for_column_width(2), f_.local_share) +
                        scaled(for_column_width(4), 1 - f_.local_share);
    return {format, false, bytes, bytes + vectors()};
  }

  const Machine& machine_;
  const Features& f_;
  Index value_bytes_;
  double scale_;
  double new_shapes_;
};

/// Puts bounds in place of the candidates' likely sizes.
void bound_storage(Analysis& analysis, const ExtentBounds& bounds, const DiagonalExtent& blocks,
                   Index sell_slots, Index value_bytes, DeviceKind device) {
  const Features& f = analysis.features;
  ByLabel<Candidate>& by_label = analysis.by_label;
  for (int label = 0; label < label_count; ++label)
    analysis.likely_bytes[label] = by_label[label].storage_bytes;

  const auto bound = [&](Candidate& candidate, const DiagonalExtent& extent) {
    candidate.storage_bytes = extent.most_bytes(candidate.format, value_bytes, device);
  };
  for (Candidate& candidate : analysis.by_class) bound(candidate, bounds.all());
  bound(by_label[diagonal_label], bounds.all());
  bound(by_label[indexbdia_label], blocks);
  bound(by_label[remainder_label], bounds.kept());
  by_label[remainder_label].storage_bytes +=
      most_remainder_bytes(f.rows, f.cols, bounds.strays(), value_bytes, device);
  by_label[sell_label].storage_bytes = most_sell_bytes(f.rows, f.cols, sell_slots, value_bytes);
  by_label[csr_label].storage_bytes = most_csr_bytes(f.rows, f.cols, f.nnz, value_bytes, device);
}

/// `slots` count only a matrix's own rows, but each of its streams fills a whole tile.
Index with_padding(Index slots, Index streams) {
  return std::max(slots, streams * tile_rows - free_padding);
}

}  // namespace

Analysis analyse(const Device& device, const CsrInput& csr, const void* values, Index value_bytes,
                 const MatrixOptions& options) {
  Analysis analysis;
  Features& f = analysis.features;
  // A scattered matrix may have more diagonals than rows.
  Reducer reducer(device, std::max(csr.pattern().rows, csr.diagonals().size()));
  start_measuring(reducer, csr, f);

  const Sample sample(device, csr, values, value_bytes);
  DiagonalSurvey survey = survey_diagonals(sample, f.cols, options);
  const auto named_size = static_cast<int>(options.block_size);
  const BlockSurvey blocks =
      named_size > 0 ? survey_blocks(sample, named_size, named_size) : survey_blocks(sample);
  f.true_diagonal_ratio = ratio(survey.true_diagonals, f.diagonals);
  f.power_law_exponent = power_law_exponent(sample);
  f.constant_share = survey.constant_share;
  f.local_share = local_share(sample);
  f.block_size = blocks.size;
  f.block_fill = blocks.fill;

  const double scale = ratio(f.nnz - sample.left_out(), sample.entries());
  const Estimator estimate(device.state().machine, f, value_bytes, scale, survey.new_shape_share);

  // Each diagonal that the sample missed has an entry, and crosses a tile.
  const Index unseen = f.diagonals - survey.seen;
  const Index strays =
      std::max(scaled(survey.all.entries - survey.kept.entries, scale) + sample.left_out(), unseen);
  if (const Index lacking =
          scaled(unseen, 1 / scale) - (survey.all.crossings - survey.kept.crossings);
      lacking > 0) {
    survey.all.crossings += lacking;
    survey.all.slots += lacking * tile_rows;
    survey.all.stored_slots += lacking * tile_rows;
  }
  f.remainder_share = std::min(ratio(strays, f.nnz), 1.0);

  // A pass over the pattern tightens the bound of a format that may be built.
  const ExtentBounds bounds(reducer, csr, sample, survey,
                            f.remainder_share <= max_remainder_share && f.rows <= f.nnz,
                            blocks.size);
  const Index sell_slots = finish_measuring(reducer, f);

  MatrixStructure structure = bounds.piece_slots();
  structure.brcsd2_slots = std::clamp(estimate.slots(survey.all), f.nnz, structure.brcsd1_slots);
  f.tile_fill = ratio(f.nnz, structure.brcsd2_slots);
  analysis.matrix_class = class_of(structure);
  const std::array class_slots{structure.dia_slots, structure.brcsd1_slots, structure.brcsd2_slots};
  for (int k = 0; k < 3; ++k) {
    analysis.by_class[k] = estimate.diagonal(format_of_class(k + 1), survey.all,
                                             class_slots[k] - structure.brcsd2_slots);
  }

  MatrixStructure kept = count_piece_slots(f.rows, f.cols, 1, survey.kept_offsets);
  kept.brcsd2_slots = std::min(estimate.slots(survey.kept), kept.brcsd1_slots);

  // A tile's slots are what IndexBDIA reads; its pieces hold every diagonal that they have room
  // for.
  const Index block_slots = scaled(sample.entries(), 1 / blocks.fill);
  const DiagonalLoad block_load{sample.entries(), block_slots, block_slots,
                                scaled(block_slots, 1 / blocks.height)};
  const Index block_padding =
      std::max<Index>((blocks.diagonals + unseen) * f.rows - estimate.slots(block_load), 0);

  analysis.by_label = {
      analysis.by_class[analysis.matrix_class - 1],
      estimate.with_remainder(format_of_class(class_of(kept)), survey.kept, strays),
      estimate.diagonal(Format::indexbdia, block_load, block_padding), estimate.sell(sell_slots),
      estimate.csr()};

  const bool has_blocks = blocks.fill > std::max(f.tile_fill, 1.0 / max_slots_per_entry);
  bound_storage(analysis, bounds, has_blocks ? bounds.of_blocks() : bounds.of_spread_diagonals(),
                sell_slots, value_bytes, device.kind());

  DiagonalExtent likely = bounds.all();
  likely.crossings = std::min(scaled(survey.all.crossings, scale), likely.crossings);
  analysis.slots = {with_padding(class_slots[analysis.matrix_class - 1],
                                 likely.streams(format_of_class(analysis.matrix_class))),
                    with_padding(kept.brcsd2_slots, std::min(scaled(survey.kept.crossings, scale),
                                                             bounds.kept().crossings)),
                    with_padding(estimate.slots(block_load) + block_padding,
                                 (blocks.diagonals + unseen) * likely.tiles)};
  for (int label = 0; label < label_count; ++label)
    analysis.work[label] = analysis.by_label[label].product_bytes;
  analysis.work[diagonal_label] += estimate.constant_work(survey.all);
  analysis.work[remainder_label] += estimate.constant_work(survey.kept);
  const auto over_csr = [&](Label label) {
    return ratio(analysis.by_label[label].product_bytes,
                 analysis.by_label[csr_label].product_bytes);
  };
  f.diagonal_bytes = over_csr(diagonal_label);
  f.remainder_bytes = over_csr(remainder_label);
  f.indexbdia_bytes = over_csr(indexbdia_label);
  f.sell_bytes = over_csr(sell_label);
  analysis.kept_offsets = std::move(survey.kept_offsets);
  analysis.varying_offsets = std::move(survey.varying_offsets);
  return analysis;
}

}  // namespace detail

std::vector<std::pair<std::string_view, double>> named(const Features& features) {
#define SLANT_NAMED(member)                       \
  {                                               \
    #member, static_cast<double>(features.member) \
  }
  return {SLANT_NAMED(rows),
          SLANT_NAMED(cols),
          SLANT_NAMED(nnz),
          SLANT_NAMED(mean_row_length),
          SLANT_NAMED(max_row_length),
          SLANT_NAMED(row_length_variance),
          SLANT_NAMED(diagonals),
          SLANT_NAMED(dia_fill),
          SLANT_NAMED(ell_fill),
          SLANT_NAMED(sell_fill),
          SLANT_NAMED(true_diagonal_ratio),
          SLANT_NAMED(power_law_exponent),
          SLANT_NAMED(tile_fill),
          SLANT_NAMED(constant_share),
          SLANT_NAMED(remainder_share),
          SLANT_NAMED(local_share),
          SLANT_NAMED(block_size),
          SLANT_NAMED(block_fill),
          SLANT_NAMED(diagonal_bytes),
          SLANT_NAMED(remainder_bytes),
          SLANT_NAMED(indexbdia_bytes),
          SLANT_NAMED(sell_bytes)};
#undef SLANT_NAMED
}

}  // namespace slant
