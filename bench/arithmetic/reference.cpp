#include "arithmetic/reference.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>

namespace slant::bench {
namespace {

double magnitude(auto z) {
  return std::abs(std::real(z)) + std::abs(std::imag(z));
}

template <Scalar T>
void each_entry(const Csr<T>& a, Index row, const auto& visit) {
  for (int entry = a.row_offsets()[row]; entry < a.row_offsets()[row + 1]; ++entry) {
    visit(a.columns()[entry], a.values.data()[entry]);
  }
}

template <Scalar T>
Index csr_bytes(Index rows, Index nnz) {
  return (rows + 1 + nnz) * Index{sizeof(int)} + nnz * Index{sizeof(T)};
}

}  // namespace

template <Scalar T>
Reference<T>::Reference(const Problem<T>& problem) {
  const auto take_row = [](const Csr<T>& a, Index row, const auto& take) {
    each_entry(a, row, [&](int column, T value) { take({column, value, magnitude(value)}); });
  };
  const Csr<T>& last = problem.operands.back();
  accumulate(last.rows(), last.cols(),
             [&](Index row, const auto& take) { take_row(last, row, take); });

  for (std::size_t left = problem.operands.size() - 1; left-- > 0;) {
    const Csr<T>& a = problem.operands[left];
    workload_.operand_entries += a.nnz() + nnz_;
    workload_.bytes += csr_bytes<T>(a.rows(), a.nnz()) + csr_bytes<T>(rows_, nnz_);
    if (problem.operation == Operation::add) {
      accumulate(rows_, cols_, [&](Index row, const auto& take) {
        take_row(a, row, take);
        for (const Entry& entry : row_of(row)) take(entry);
      });
    } else {
      for (const int inner : std::span(a.columns(), a.nnz())) {
        workload_.products += std::ssize(row_of(inner));
      }
      accumulate(a.rows(), cols_, [&](Index row, const auto& take) {
        each_entry(a, row, [&](int inner, T factor) {
          for (const Entry& entry : row_of(inner)) {
            take({entry.column, factor * entry.value, magnitude(factor) * entry.scale});
          }
        });
      });
    }
    workload_.result_entries += nnz_;
    workload_.bytes += csr_bytes<T>(rows_, nnz_);
  }
}

template <Scalar T>
void Reference<T>::accumulate(Index rows, Index cols, const auto& terms_of) {
  // Beside this one, a case holds several results and the peers' workspaces.
  const std::size_t room = std::min<std::size_t>(
      std::numeric_limits<int>::max(), Device::cpu().available_memory() / (4 * sizeof(Entry)));
  std::vector<Chunk> chunks((rows + chunk_rows - 1) / chunk_rows);
  std::atomic<std::size_t> total = 0;
#pragma omp parallel
  {
    std::vector<unsigned> places(cols);  // Stale, unless the entry there has that column.
    std::vector<Entry> sums;
    Chunk chunk;
#pragma omp for schedule(dynamic)
    for (Index first = 0; first < rows; first += chunk_rows) {
      chunk.offsets.resize(1);
      chunk.entries.clear();
      const Index end = std::min(first + chunk_rows, rows);
      for (Index row = first; row < end && total + chunk.entries.size() <= room; ++row) {
        sums.clear();
        terms_of(row, [&](const Entry& term) {
          unsigned& place = places[term.column];
          if (place < sums.size() && sums[place].column == term.column) {
            sums[place].value += term.value;
            sums[place].scale += term.scale;
          } else {
            place = static_cast<unsigned>(sums.size());
            sums.push_back(term);
          }
        });
        std::ranges::sort(sums, {}, &Entry::column);
        chunk.entries.insert(chunk.entries.end(), sums.begin(), sums.end());
        chunk.offsets.push_back(chunk.entries.size());
      }
      total += chunk.entries.size();
      chunks[first / chunk_rows] = chunk;
    }
  }
  if (total > room) {
    throw OutOfMemory(fmt::format("the result has over {} entries, too many to check", room));
  }
  rows_ = rows;
  cols_ = cols;
  nnz_ = static_cast<Index>(total.load());
  chunks_ = std::move(chunks);
}

template <Scalar T>
auto Reference<T>::row_of(Index row) const -> std::span<const Entry> {
  const Chunk& chunk = chunks_[row / chunk_rows];
  const std::size_t* offsets = chunk.offsets.data() + row % chunk_rows;
  return {chunk.entries.data() + offsets[0], offsets[1] - offsets[0]};
}

template <Scalar T>
bool Reference<T>::matches(const Csr<T>& c, Index copies) const {
  constexpr double rounding = 1e-11;  // Room for a long sum in any order.
  const Index rows = c.rows();
  if (rows != copies * rows_ || c.cols() != copies * cols_ || c.nnz() != copies * nnz_)
    return false;

  bool right = true;
#pragma omp parallel for schedule(dynamic, chunk_rows) reduction(&& : right)
  for (Index row = 0; row < rows; ++row) {
    const std::span<const Entry> expected = row_of(row % rows_);
    const Index shift = row / rows_ * cols_;
    Index at = c.row_offsets()[row];
    const Index end = c.row_offsets()[row + 1];
    right = right && at >= 0 && end <= c.nnz() && end - at == std::ssize(expected);
    for (const Entry& entry : expected) {
      right = right && c.columns()[at] == entry.column + shift &&
              magnitude(c.values.data()[at] - entry.value) <=
                  rounding * entry.scale + std::numeric_limits<double>::min();
      ++at;
    }
  }
  return right;
}

template class Reference<double>;
template class Reference<Complex>;

}  // namespace slant::bench
