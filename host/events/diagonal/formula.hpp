#pragma once

#include "formats/diagonal_storage.hpp"

namespace slant::detail {

enum class Combination { sum, product, transpose, conjugate_transpose };

/// One operation on DIA or BRCSD, of shapes that fit. A multiple is a sum without B, and a
/// transpose has only B.
template <class M>
struct DiagonalFormula {
  Combination combination;
  const DiagonalStorage<M>* a;
  const DiagonalStorage<M>* b;
  M alpha;
  M beta;
};

}  // namespace slant::detail
