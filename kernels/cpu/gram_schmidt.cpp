#include <algorithm>

#include "cpu/parallel.hpp"

namespace slant::kernels::cpu {
namespace {

constexpr int packs = 4;

/// The part of w that stays in the first-level cache while every basis vector passes it.
constexpr Index block_bytes = 8192;

template <class T>
constexpr Index step = packs * pack_size<T>;

/// Adds <v, w> over [first, last) to `dot`.
template <class T>
void add_dot(const T* v, const T* w, Index first, Index last, double* dot) {
  ProductSum straight;
  ProductSum crossed;
  for (Index i = first; i < last; i += step<T>) {
    prefetch<packs * pack_bytes>(v + i, prefetch_bytes);
    Pack<T> left[packs];
    Pack<T> right[packs];
    load_packs(v, i, last, left);
    load_packs(w, i, last, right);
    add_products(left, right, straight);
    if constexpr (is_complex<T>) {
#pragma GCC unroll 4
      for (Pack<T>& pack : right) pack = pick_in_pairs<1, 0>(pack);
      add_products(left, right, crossed);
    }
  }
  dot[0] += straight.total();
  if constexpr (is_complex<T>) dot[1] += crossed.even_minus_odd();
}

template <class T>
void execute(const Project<T>& op, int threads) {
  if (!op.projections.runs(op.pass)) return;
  const int count = op.projections.count;
  const int sum_count = (count + 1) * components<T>;
  const Partition partition(op.basis.size);
  partition.for_each(threads, [&](const Part& part) {
    constexpr Index block = block_bytes / sizeof(T);
    double* dots = op.partials + part.number * sum_count;
    std::fill_n(dots, sum_count, 0.0);
    for (Index first = part.first; first < part.last; first += block) {
      for (int k = 0; k <= count; ++k) {
        add_dot(op.basis[k], op.basis[count], first, smaller(first + block, part.last),
                dots + Index{k} * components<T>);
      }
    }
  });
  partition.add_partials({op.partials, op.projections.dots(op.pass)}, sum_count);
}

template <class T>
void execute(const Subtract<T>& op, int threads) {
  const int terms = op.terms();
  const Real<T> scale = op.scale();
  T* w = op.basis[op.projections.count];
  const Partition partition(op.basis.size);
  partition.for_each(threads, [&](const Part& part) {
    ProductSum remaining;
    for (Index i = part.first; i < part.last; i += step<T>) {
      Pack<T> rest[packs];
      load_packs(w, i, part.last, rest);
      for (int k = 0; k < terms; ++k) {
        prefetch<packs * pack_bytes>(op.basis[k] + i, prefetch_bytes / 2);
        Pack<T> v[packs];
        load_packs(op.basis[k], i, part.last, v);
        add_scaled(-convert<T>(op.projections.dot(op.pass, k)), v, rest);
      }
      add_products(rest, rest, remaining);
      Pack<T> scaled[packs] = {};
      add_scaled(scale, rest, scaled);
      store_packs(w, i, part.last, false, scaled);
    }
    op.partials[part.number] = remaining.total();
  });
  if (op.pass == Pass::first) partition.add_partials({op.partials, op.projections.remaining()}, 1);
}

}  // namespace

template <class Operation>
void run(const Operation& operation, int threads) {
  execute(operation, threads);
}

SLANT_GRAM_SCHMIDT_OPERATIONS(SLANT_RUN_ON_CPU)

}  // namespace slant::kernels::cpu
