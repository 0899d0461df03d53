#include "precondition/lu/structure.hpp"

#include <algorithm>
#include <vector>

#include "core/checks.hpp"

namespace slant::detail {
namespace {

/// Pairs as many columns as it can with rows of their own, by Hopcroft and Karp's method.
class RowMatching {
public:
  RowMatching(std::span<const int> offsets, std::span<const int> rows)
      : offsets_(offsets), rows_(rows), owners_(offsets.size() - 1, none), depths_(owners_.size()) {
    for (int column = 0; column < std::ssize(owners_); ++column) {
      if (std::ranges::binary_search(rows_of(column), column)) {
        owners_[column] = column;
      } else {
        unmatched_.push_back(column);
      }
    }
    while (find_depths()) {
      next_.assign(offsets.begin(), offsets.end());
      std::erase_if(unmatched_, [&](int column) { return augment(column); });
    }
  }

  const std::vector<int>& unmatched() const noexcept { return unmatched_; }

private:
  static constexpr int none = -1;

  std::span<const int> rows_of(int column) const {
    return rows_.subspan(offsets_[column], offsets_[column + 1] - offsets_[column]);
  }

  /// Each column's distance from an unmatched one. False if none reaches a free row.
  bool find_depths() {
    std::ranges::fill(depths_, none);
    std::vector<int> queue = unmatched_;
    for (const int column : queue) depths_[column] = 0;
    bool found = false;
    for (std::size_t head = 0; head < queue.size(); ++head) {
      const int column = queue[head];
      for (const int row : rows_of(column)) {
        const int owner = owners_[row];
        if (owner == none) {
          found = true;
        } else if (depths_[owner] == none) {
          depths_[owner] = depths_[column] + 1;
          queue.push_back(owner);
        }
      }
    }
    return found;
  }

  /// Descends to a free row, and moves each column on the way to the row that it left by.
  bool augment(int root) {
    path_.assign(1, root);
    while (!path_.empty()) {
      const int column = path_.back();
      if (next_[column] == offsets_[column + 1]) {
        path_.pop_back();
        continue;
      }
      const int owner = owners_[rows_[next_[column]++]];
      if (owner == none) {
        for (const int on_path : path_) {
          owners_[rows_[next_[on_path] - 1]] = on_path;
          depths_[on_path] = none;
        }
        return true;
      }
      if (depths_[owner] == depths_[column] + 1) path_.push_back(owner);
    }
    return false;
  }

  std::span<const int> offsets_;
  std::span<const int> rows_;
  std::vector<int> owners_;  // Of each row.
  std::vector<int> depths_;
  std::vector<int> unmatched_;
  std::vector<int> next_;  // Each column's first entry that this phase has not tried.
  std::vector<int> path_;
};

}  // namespace

void require_full_structure(std::span<const int> offsets, std::span<const int> rows) {
  const Index size = std::ssize(offsets) - 1;
  std::vector<char> occupied(size);
  for (const int row : rows) occupied[row] = 1;
  const Index empty_row = std::ranges::find(occupied, 0) - occupied.begin();
  require(empty_row == size,
          "the matrix is singular: row {} (counting from 0) is empty or all zero", empty_row);
  const auto empty_column = std::ranges::adjacent_find(offsets);
  require(empty_column == offsets.end(),
          "the matrix is singular: column {} (counting from 0) is empty or all zero",
          empty_column - offsets.begin());
  const RowMatching matching(offsets, rows);
  if (matching.unmatched().empty()) return;
  throw InvalidArgument(fmt::format(
      "the matrix is singular: its structural rank is {}, below its {} rows. Column {} (counting "
      "from 0) is one of a set whose nonzeros lie in fewer rows than the set has columns",
      size - std::ssize(matching.unmatched()), size, matching.unmatched().front()));
}

}  // namespace slant::detail
