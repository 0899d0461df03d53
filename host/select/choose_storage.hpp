#pragma once

#include "formats/matrix_state.hpp"

namespace slant::detail {

/// A `MatrixState::Chooser`. It checks the options.
template <class M>
Chosen<M> choose_storage(const Device& device, const CsrInput& csr, const M* values,
                         const MatrixOptions& options);

/// A copy of a caller's `CsrView` or `CooView`, which starts in that form.
template <class T, class View>
Matrix<T> import_matrix(const Device& device, const View& view, MatrixForm form,
                        const MatrixOptions& options) {
  using Diagonals = SortedInput::Diagonals;
  return Matrix<T>(std::make_shared<MatrixState<T>>(
      device,
      SortedInput(device, view, form == MatrixForm::format ? Diagonals::find : Diagonals::skip),
      view.values, form, options, choose_storage<Lowered<T>>));
}

}  // namespace slant::detail
