#include "precondition/multigrid/galerkin.hpp"

#include "core/checks.hpp"

namespace slant::detail::multigrid {
namespace {

/// For each entry that a coarse level may have. Meshes take from 2 to about 6.
constexpr double most_products_per_entry = 16;

/// Of a table with at least these slots.
int bits_for(double slots) {
  return std::clamp(static_cast<int>(std::ceil(std::log2(std::max(slots, 1.0)))), 4, 32);
}

template <class W>
Index bytes_of(const ops::Tables<W>& tables) {
  return (tables.key_words() + (Index{1} << tables.bits)) * Index{sizeof(int)} +
         tables.slots() * tables.area * Index{sizeof(W)};
}

/// Owns every team's table of one kind.
template <class W>
struct TableArrays {
  TableArrays(const Device& device, Index workers, ops::Tables<W>& tables)
      : keys(zeros<kernels::Word>(device, workers * tables.key_words())),
        orders(device, workers << tables.bits),
        sums(zeros<W>(device, workers * tables.slots() * tables.area)) {
    tables.keys = keys.data();
    tables.orders = orders.data();
    tables.sums = sums.data();
  }

  Array<kernels::Word> keys;
  Array<int> orders;
  Array<W> sums;
};

/// Gives an operation its teams and their tables, and launches it. The tables take under half the
/// matrix, unless that is very little.
template <class W, class Operation>
void launch_teams(const LevelMatrix<W>& a, Operation op, ops::Tables<W> fine,
                  ops::Tables<W> coarse) {
  const Device& device = a.device();
  const bool on_cpu = device.kind() == DeviceKind::cpu;
  const Index allowed = std::max(5 * a.scalar_entries(), Index{on_cpu ? 8 : 32} << 20);
  op.fine = fine;
  op.coarse = coarse;
  if (on_cpu && fine.area <= 1) {
    fine.columns = a.nodes;
    coarse.columns = op.r.rows;
    if ((bytes_of(fine) + bytes_of(coarse)) * device.threads() <= allowed) {
      op.fine = fine;
      op.coarse = coarse;
    }
  }
  const Index bytes = bytes_of(op.fine) + bytes_of(op.coarse);
  op.workers = std::clamp<Index>(allowed / bytes, 1, on_cpu ? device.threads() : op.size);
  require_memory(device, vector_bytes(op.workers, bytes), "a product of multigrid");
  const TableArrays<W> fine_arrays(device, op.workers, op.fine);
  const TableArrays<W> coarse_arrays(device, op.workers, op.coarse);
  launch(device, op);
}

}  // namespace

template <class W>
void Galerkin<W>::count(const LevelMatrix<W>& a, Index stride, const RowLists& spans,
                        Reducer& reducer) {
  const Index rows = kernels::ceil_div(r_.pattern.rows(), stride);
  const double mean_length = static_cast<double>(a.entries) / static_cast<double>(a.nodes);
  const double products = r_.pattern.mean_length() * mean_length;
  // A row has at most `nodes` columns, so the tables soon grow large enough for any.
  for (double slots = std::min(std::max(4 * products, 512.0), 4.0 * static_cast<double>(a.nodes));;
       slots *= 8) {
    a.visit([&]<class Rows>(const Rows& view) {
      ops::CountGalerkin<Rows> op{factors(a, view), stride, spans.view()};
      op.size = rows;
      launch_teams<W>(a, op, {bits_for(slots)}, {bits_for(slots)});
    });
    totals_ = std::bit_cast<ops::GalerkinTotals>(
        reducer.run(ops::SurveyGalerkin{rows, stride, reaches_.data(), spans.lengths.data()}));
    if (totals_.counted == static_cast<double>(rows)) return;
  }
}

template <class W>
std::optional<BlockPattern> Galerkin<W>::plan(const LevelMatrix<W>& a, double most_entries,
                                              Reducer& reducer) {
  const Index rows = r_.pattern.rows();
  reaches_ = zeros<int>(a.device(), rows);
  RowLists spans(a.device(), rows, {nullptr, 0, 2}, 2 * rows);
  const auto size = static_cast<double>(rows);
  if (size * size > most_entries) {
    count(a, 1 + rows / 256, spans, reducer);
    // The longest row may be a hub's, which stands for no others.
    const double mean = (totals_.lengths - totals_.greatest_length) / totals_.counted;
    // Beside hubs, a coarse level of few entries can still take a quadratic number of products.
    const double reach = (totals_.reaches - totals_.greatest_reach) / totals_.counted;
    const double products = reach * size * p_.pattern.mean_length();
    if (mean * size > most_entries || products > most_products_per_entry * most_entries) return {};
  }
  count(a, 1, spans, reducer);
  return BlockPattern(spans, p_.pattern.width(), p_.pattern.width(), reducer, 2);
}

template <class W>
LevelMatrix<W> Galerkin<W>::multiply(const LevelMatrix<W>& a, const BlockPattern& pattern) const {
  LevelMatrix<W> coarse(pattern);
  const Index width = p_.pattern.width(), area = p_.pattern.height() * width;
  // A few long rows must not make every team's tables large.
  const double reach = std::min(totals_.greatest_reach, 8 * totals_.reaches / totals_.counted);
  const double length = std::min(totals_.greatest_length, 8 * totals_.lengths / totals_.counted);
  const auto fill = [&](bool takes_usual, double most_reach, double most_length) {
    // On a CPU, a collision costs a mispredicted branch.
    const double spare = a.device().kind() == DeviceKind::cpu && area == 1 && takes_usual ? 4 : 1.5;
    a.visit([&]<class Rows>(const Rows& view) {
      launch_teams<W>(a,
                      ops::FillGalerkin<Rows>{factors(a, view), static_cast<int>(reach),
                                              static_cast<int>(length), takes_usual, coarse.blocks},
                      {bits_for(spare * most_reach), area},
                      {bits_for(spare * most_length), width * width});
    });
  };
  fill(true, reach, length);
  if (reach < totals_.greatest_reach || length < totals_.greatest_length) {
    fill(false, totals_.greatest_reach, totals_.greatest_length);
  }
  return coarse;
}

template class Galerkin<double>;
template class Galerkin<kernels::Complex<double>>;

}  // namespace slant::detail::multigrid
