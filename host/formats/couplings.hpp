#pragma once

#include <complex>
#include <optional>
#include <vector>

#include "core/reducer.hpp"
#include "formats/storage.hpp"

namespace slant::detail {

/// What one pass finds of a square matrix's entries off the main diagonal.
struct CouplingSurvey {
  /// Rises when they may have changed, or were stored anew.
  Index version = 0;
  bool roughly_symmetric = false;  ///< To three digits, so that a mark may be believed.
  bool roughly_hermitian = false;
  bool symmetric = false;

  /// Set if they are Hermitian once divided by this number, whose size is 1.
  std::optional<std::complex<double>> phase{};

  double radius = 0;    ///< The greatest sum of their sizes in a row.
  double diagonal = 0;  ///< The greatest size on the main diagonal, as it was then.
  bool cancel = false;  ///< Some row's have unlike signs, so Gershgorin's discs are too wide.
};

/// Those entries, as solvers need them. It is kept with the matrix, so that all solvers share it.
template <class M>
class Couplings {
public:
  explicit Couplings(const Device& device);

  /// `layouts` counts the times that the storage was planned.
  void follow(const Storage<M>& storage, Index rows, Index layouts, Reducer& reducer);

  const CouplingSurvey& survey() const noexcept { return survey_; }

  Index layouts() const noexcept { return layouts_; }

  /// Each row's sum of sizes. Null if all have the survey's.
  const kernels::Real<M>* radii() const noexcept {
    return radii_.size() > 0 ? radii_.data() : nullptr;
  }

  /// A view of DIA or BRCSD, less its main diagonal. Any other stays as it is.
  kernels::DiagonalView<M> without_main(kernels::DiagonalView<M> whole) const noexcept;

  // The next two are of those formats.

  /// See `kernels::Polynomial::reach`.
  Index reach() const noexcept { return reach_; }
  Index stored_values() const noexcept { return stored_values_; }

  Index bytes() const noexcept { return radii_.bytes() + tiles_.bytes() + segments_.bytes(); }

private:
  void build_tables(const DiagonalStorage<M>& storage);
  bool keeps_its_constants(const DiagonalStorage<M>& storage);
  void measure(const Storage<M>& storage, Index rows, Reducer& reducer);

  CouplingSurvey survey_;
  Array<kernels::Real<M>> radii_;
  Index layouts_ = -1;
  Array<kernels::Tile> tiles_;
  Array<kernels::Segment> segments_;
  Index reach_ = 0;
  Index stored_values_ = 0;
  std::vector<M> constants_;
};

}  // namespace slant::detail
