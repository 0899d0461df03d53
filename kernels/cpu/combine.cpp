#include <algorithm>

#include "cpu/parallel.hpp"

namespace slant::kernels::cpu {
namespace {

template <class T, int Outputs>
void combine_part(const Combine<T, Outputs>& op, const Part& part) {
  constexpr int packs = Outputs == 1 ? 4 : 2;  // So that all sums stay in registers.
  bool streaming[Outputs];
  for (int j = 0; j < Outputs; ++j) {
    const bool is_input = std::count(op.in, op.in + op.terms, op.out[j]) > 0;
    streaming[j] = !is_input && should_stream(op.out[j], op.size);
  }
  for (Index i = part.first; i < part.last; i += packs * pack_size<T>) {
    Pack<T> sums[Outputs][packs] = {};
    for (int term = 0; term < op.terms; ++term) {
      prefetch<packs * pack_bytes>(op.in[term] + i, prefetch_bytes);
      Pack<T> in[packs];
      load_packs(op.in[term], i, part.last, in);
#pragma GCC unroll 4
      for (int j = 0; j < Outputs; ++j) add_scaled(op.weights[term][j], in, sums[j]);
    }
#pragma GCC unroll 4
    for (int j = 0; j < Outputs; ++j) store_packs(op.out[j], i, part.last, streaming[j], sums[j]);
  }
}

}  // namespace

template <class Operation>
void run(const Operation& operation, int threads) {
  Partition(operation.size).for_each(threads, [&](const Part& part) {
    combine_part(operation, part);
  });
}

SLANT_COMBINE_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
