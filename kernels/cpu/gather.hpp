#pragma once

// What the CSR and Sliced ELL kernels share.

#include <utility>

#include "cpu/parallel.hpp"

namespace slant::kernels::cpu {

/// A pack of x[columns[k]]. Plain loads beat the gather instruction on most processors.
template <class T, class Column>
Pack<T> gather(const T* x, const Column* columns) {
  if constexpr (sizeof(T) == 16) {
    typename VectorOf<double, 16>::Type low, high;
    std::memcpy(&low, x + columns[0], sizeof(T));
    std::memcpy(&high, x + columns[1], sizeof(T));
    return __builtin_shufflevector(low, high, 0, 1, 2, 3);
  } else {
    using Lane = std::conditional_t<sizeof(T) == 8, double, float>;
    const auto lane = [&](std::size_t k) {
      Lane bits;
      std::memcpy(&bits, x + columns[k], sizeof(T));
      return bits;
    };
    return [&]<std::size_t... K>(std::index_sequence<K...>) {
      return reinterpret_cast<Pack<T>>(Pack<Lane>{lane(K)...});
    }(std::make_index_sequence<pack_size<T>>());
  }
}

/// sum + values[k] x[columns[k]], for a pack of k.
template <class M, class T, class Column>
Pack<T> add_gathered(const M* values, const Column* columns, const T* x, Pack<T> sum) {
  return Factors<M>::template from<T>(values).multiply_add(gather(x, columns), sum);
}

/// y = alpha sums + beta y, from `first_row` up to `last_row` at most.
template <class Operation, class P, int Count>
void finish_rows(const Operation& op, Index first_row, Index last_row, bool streaming,
                 const P (&sums)[Count]) {
  P y[Count] = {};
  add_scaled(op.alpha, sums, y);
  if (!is_zero(op.beta)) {
    P old[Count];
    load_packs(op.y, first_row, last_row, old);
    add_scaled(op.beta, old, y);
  }
  store_packs(op.y, first_row, last_row, streaming, y);
}

}  // namespace slant::kernels::cpu
