#include "solve/aggregation.hpp"

#include <cmath>
#include <numeric>
#include <ranges>

#include "matrices/rearranged.hpp"

namespace slant::bench {
namespace {

constexpr double strength = 0.4;
constexpr int no_aggregate = -1;

auto entries_of(const Csr<double>& a, int row) {
  return std::views::iota(a.row_offsets()[row], a.row_offsets()[row + 1]);
}

/// How strongly a matrix's entries tie their nodes together.
class Ties {
public:
  Ties(const Csr<double>& a, const Nodes& nodes)
      : a_(a), nodes_(nodes), node_of_(a.rows()), strongest_(a.rows()) {
    for (int node = 0; node < node_count(); ++node) {
      for (int row = nodes.first_rows[node]; row < nodes.first_rows[node + 1]; ++row) {
        node_of_[row] = node;
        for (const int entry : entries_of(a, row)) {
          if (a.columns()[entry] != row) strongest_[row] = std::max(strongest_[row], tie(entry));
        }
      }
    }
  }

  int node_count() const { return static_cast<int>(nodes_.first_rows.size()) - 1; }
  int node_at(int entry) const { return node_of_[a_.columns()[entry]]; }
  double tie(int entry) const { return -a_.values.data()[entry]; }

  /// Against the strongest at its two ends. With blocks, all are strong.
  bool is_strong(int row, int entry) const {
    if (node_count() < a_.rows()) return true;
    return tie(entry) >= strength * std::sqrt(strongest_[row] * strongest_[a_.columns()[entry]]);
  }

  /// A node's rows all reach the same nodes, so its first stands for them.
  auto entries(int node) const { return entries_of(a_, nodes_.first_rows[node]); }

  auto strong_neighbours(int node) const {
    const auto strong = [this, node](int entry) {
      return node_at(entry) != node && is_strong(nodes_.first_rows[node], entry);
    };
    return entries(node) | std::views::filter(strong) |
           std::views::transform([this](int entry) { return node_at(entry); });
  }

private:
  const Csr<double>& a_;
  const Nodes& nodes_;
  std::vector<int> node_of_;
  std::vector<double> strongest_;
};

/// The nodes of each. A root takes all its strong neighbours, and the rest join by their best tie.
std::vector<std::vector<int>> find_aggregates(const Ties& ties) {
  std::vector<std::vector<int>> aggregates;
  std::vector<int> home(ties.node_count(), no_aggregate);
  const auto is_free = [&](int node) { return home[node] == no_aggregate; };
  for (int root = 0; root < ties.node_count(); ++root) {
    auto neighbours = ties.strong_neighbours(root);
    if (!is_free(root) || neighbours.empty() || !std::ranges::all_of(neighbours, is_free)) continue;
    home[root] = static_cast<int>(aggregates.size());
    for (const int node : neighbours) home[node] = home[root];
    aggregates.emplace_back();
  }
  for (int node = 0; node < ties.node_count(); ++node) {
    int joined = home[node];
    double best = -HUGE_VAL;
    for (const int entry : ties.entries(node)) {
      if (!is_free(node) || is_free(ties.node_at(entry)) || ties.tie(entry) <= best) continue;
      best = ties.tie(entry);
      joined = home[ties.node_at(entry)];
    }
    if (joined == no_aggregate) {
      joined = home[node] = static_cast<int>(aggregates.size());
      aggregates.emplace_back();
    }
    aggregates[joined].push_back(node);
  }
  return aggregates;
}

void end_row(CsrMatrix<double>& a) {
  a.row_offsets.push_back(std::ssize(a.values));
  ++a.rows;
}

Csr<double> jacobi_step(const Csr<double>& a, const Ties& ties) {
  constexpr double damping = 4.0 / 3;
  const std::vector<double> scales = row_scales(a);
  CsrMatrix<double> step{.cols = a.cols()};
  for (int row = 0; row < a.rows(); ++row) {
    std::size_t diagonal = 0;
    double lumped = 1;
    for (const int entry : entries_of(a, row)) {
      const int column = a.columns()[entry];
      const double value = -damping * scales[row] * a.values.data()[entry];
      if (column == row) diagonal = step.values.size();
      if (column == row || ties.is_strong(row, entry)) {
        step.columns.push_back(column);
        step.values.push_back(value);
      } else {
        lumped += value;
      }
    }
    step.values[diagonal] += lumped;
    end_row(step);
  }
  return narrowed(step);
}

/// Gram-Schmidt on the vectors' parts in some rows. Each part that is not a sum of those before
/// adds a row to `basis`, and all the parts' coordinates along it to `coordinates`.
void add_basis(const std::vector<int>& rows, const Nodes& nodes, CsrMatrix<double>& basis,
               std::vector<std::vector<double>>& coordinates) {
  std::vector<std::vector<double>> parts(coordinates.size());
  for (std::size_t k = 0; k < parts.size(); ++k) {
    for (const int row : rows) parts[k].push_back(nodes.near_null[k * basis.cols + row]);
  }
  const auto dot = [](const std::vector<double>& u, const std::vector<double>& v) {
    return std::inner_product(u.begin(), u.end(), v.begin(), 0.0);
  };
  const std::vector<std::vector<double>> whole = parts;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    std::vector<double> unit = parts[k];
    const double square = dot(unit, unit);
    if (square <= 1e-20 * dot(whole[k], whole[k])) continue;
    for (double& value : unit) value /= std::sqrt(square);
    for (std::size_t j = 0; j < parts.size(); ++j) {
      const double along = coordinates[j].emplace_back(dot(unit, parts[j]));
      for (std::size_t i = 0; i < unit.size(); ++i) parts[j][i] -= along * unit[i];
    }
    basis.columns.insert(basis.columns.end(), rows.begin(), rows.end());
    basis.values.insert(basis.values.end(), unit.begin(), unit.end());
    end_row(basis);
  }
}

}  // namespace

Nodes finest_nodes(const Csr<double>& a, const std::vector<double>& near_null) {
  Nodes nodes{{}, near_null.empty() ? std::vector<double>(a.rows(), 1) : near_null};
  for (int row = 0; row <= a.rows(); row += std::max(a.block_size, 1)) {
    nodes.first_rows.push_back(row);
  }
  return nodes;
}

ProlongatorFactors coarsen(const Csr<double>& a, const Nodes& nodes) {
  const Ties ties(a, nodes);
  CsrMatrix<double> basis{.cols = a.rows()};
  std::vector<std::vector<double>> coordinates(std::ssize(nodes.near_null) / a.rows());
  Nodes coarse{{0}, {}};
  for (const std::vector<int>& aggregate : find_aggregates(ties)) {
    std::vector<int> rows;
    for (const int node : aggregate) {
      for (int row = nodes.first_rows[node]; row < nodes.first_rows[node + 1]; ++row) {
        rows.push_back(row);
      }
    }
    add_basis(rows, nodes, basis, coordinates);
    coarse.first_rows.push_back(narrow(basis.rows));
  }
  if (basis.rows == a.rows()) throw NumericalError("the baseline's coarsening has stalled");
  for (const std::vector<double>& vector : coordinates) {
    coarse.near_null.insert(coarse.near_null.end(), vector.begin(), vector.end());
  }
  return {jacobi_step(a, ties), transposed(narrowed(basis)), std::move(coarse)};
}

std::vector<double> row_scales(const Csr<double>& a) {
  std::vector<double> scales(a.rows());
  for (int row = 0; row < a.rows(); ++row) {
    for (const int entry : entries_of(a, row)) scales[row] += std::abs(a.values.data()[entry]);
    scales[row] = 1 / scales[row];
  }
  return scales;
}

Csr<double> dense_inverse(const Csr<double>& a) {
  const Index n = a.rows();
  CsrMatrix<double> inverse{.rows = n, .cols = n, .values = std::vector<double>(n * n)};
  const auto at = [&](Index i, Index j) -> double& { return inverse.values[i * n + j]; };
  for (int row = 0; row < n; ++row) {
    for (const int entry : entries_of(a, row)) at(row, a.columns()[entry]) = a.values.data()[entry];
    for (int column = 0; column < n; ++column) inverse.columns.push_back(column);
    inverse.row_offsets.push_back((row + 1) * n);
  }
  for (Index k = 0; k < n; ++k) {  // Gauss-Jordan, in place.
    const double pivot = std::exchange(at(k, k), 1);
    for (Index j = 0; j < n; ++j) at(k, j) /= pivot;
    for (Index i = 0; i < n; ++i) {
      if (i == k) continue;
      const double factor = std::exchange(at(i, k), 0);
      for (Index j = 0; j < n; ++j) at(i, j) -= factor * at(k, j);
    }
  }
  return narrowed(inverse);
}

}  // namespace slant::bench
