#pragma once

#include <array>
#include <memory>
#include <optional>

#include "formats/rearrangement.hpp"
#include "formats/storage.hpp"

namespace slant::detail {

template <class T>
class MatrixState;

/// The transposes that products have asked of a matrix, each a second matrix in a format of its
/// own.
template <class T>
class Transposes {
public:
  using M = Lowered<T>;

  explicit Transposes(const MatrixState<T>& a) : a_(a) {}

  /// Builds or refreshes it if it must.
  const Storage<M>& get(bool conjugated);

  /// Says that a graph reads `applied`, which may be one of them.
  void note_capture(const Storage<M>& applied);
  bool any_in_graph() const noexcept;
  void refresh_those_in_graphs();

  Index bytes() const noexcept;

private:
  struct Transpose {
    Rearrangement map;
    std::unique_ptr<Storage<M>> storage;
    Index updates;  ///< Those that its values include.
    bool in_graph = false;
  };

  Transpose make(bool conjugated) const;
  void refresh(Transpose& transpose, bool conjugated) const;
  Array<M> transposed_values(const Rearrangement& map, bool conjugated) const;

  const MatrixState<T>& a_;
  std::array<std::optional<Transpose>, 2> made_;  // Plain, and conjugated.
};

}  // namespace slant::detail
