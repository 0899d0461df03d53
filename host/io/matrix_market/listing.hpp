#pragma once

#include <optional>
#include <string>

#include "io/matrix_market/header.hpp"

namespace slant::io::matrix_market {

/// A matrix as a file of some form lists it.
template <Scalar T>
class Listing {
public:
  /// `matrix` has valid arrays, and must outlive this. Throws `InvalidArgument` if the form would
  /// read back as another matrix.
  Listing(const CsrMatrix<T>& matrix, const MatrixMarketForm& form);

  /// The banner and the size line.
  std::string header() const;
  Index lines() const noexcept { return starts_.back(); }

  /// Appends the lines from `first` up to `last`.
  void append_lines(Index first, Index last, std::string& text) const;

private:
  std::optional<T> find(Index row, Index column) const;
  void check_entry(Index row, Index column, T value) const;
  Index lines_in(Index major) const;
  Index first_listed_row(Index column) const;
  void append_value(T value, std::string& text) const;

  const CsrMatrix<T>& a_;
  Layout layout_;
  Field field_;
  Symmetry symmetry_;
  std::vector<Index> starts_{0};  // The lines before each row; for an array, each column.
};

}  // namespace slant::io::matrix_market
