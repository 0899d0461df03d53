#pragma once

// The whole kernel interface: an operation is a plain struct, and each back end has a `run` for
// it. The lists below name every operation once, for both back ends to instantiate.

#include "common/csr_ops.hpp"
#include "common/entry_ops.hpp"
#include "common/import_ops.hpp"
#include "common/pattern_ops.hpp"
#include "common/products.hpp"
#include "common/sell_ops.hpp"
#include "common/shape_ops.hpp"
#include "common/split_ops.hpp"
#include "common/survey_ops.hpp"
#include "common/value_ops.hpp"
#include "common/vector_ops.hpp"

struct CUstream_st;

namespace slant::kernels {

namespace cpu {
template <class Operation>
void run(const Operation& operation, int threads);
}

namespace cuda {
/// Only queues the work. Returns the `cudaError_t` of its launches.
template <class Operation>
int run(const Operation& operation, CUstream_st* stream);
}  // namespace cuda

}  // namespace slant::kernels

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are template names
#define SLANT_EACH_SCALAR(X, Operation, ...)              \
  X(Operation<float __VA_OPT__(, ) __VA_ARGS__>)          \
  X(Operation<double __VA_OPT__(, ) __VA_ARGS__>)         \
  X(Operation<Complex<float> __VA_OPT__(, ) __VA_ARGS__>) \
  X(Operation<Complex<double> __VA_OPT__(, ) __VA_ARGS__>)

#define SLANT_EACH_PAIRING(X, Operation)       \
  X(Operation<float, float>)                   \
  X(Operation<double, double>)                 \
  X(Operation<float, Complex<float>>)          \
  X(Operation<double, Complex<double>>)        \
  X(Operation<Complex<float>, Complex<float>>) \
  X(Operation<Complex<double>, Complex<double>>)
// NOLINTEND(bugprone-macro-parentheses)

#define SLANT_DIAGONAL_OPERATIONS(X) \
  SLANT_EACH_PAIRING(X, Product)     \
  SLANT_EACH_PAIRING(X, Moments)

#define SLANT_COMBINE_OPERATIONS(X) \
  SLANT_EACH_SCALAR(X, Combine, 1)  \
  SLANT_EACH_SCALAR(X, Combine, 2)  \
  SLANT_EACH_SCALAR(X, Combine, 3)

#define SLANT_CSR_OPERATIONS(X) SLANT_EACH_PAIRING(X, CsrProduct)
#define SLANT_SELL_OPERATIONS(X) SLANT_EACH_PAIRING(X, SellProduct)

#define SLANT_SORTING_OPERATIONS(X) X(Scan) X(SortPairs)

#define SLANT_NEW_VALUE_OPERATIONS(X) \
  SLANT_EACH_SCALAR(X, FindVarying)   \
  SLANT_EACH_SCALAR(X, StoreValues)   \
  SLANT_EACH_SCALAR(X, StoreMainDiagonal)

// clang-format off
#define SLANT_ELEMENTWISE_OPERATIONS(X) \
  SLANT_EACH_SCALAR(X, Fill)            \
  X(Fill<Word>)                         \
  X(ScaledNorm<float>)                  \
  X(ScaledNorm<double>)

#define SLANT_SET_UP_OPERATIONS(X)         \
  X(CheckOffsets)                          \
  X(CheckColumns)                          \
  X(MarkDiagonals)                         \
  X(CountMarks)                            \
  X(ListMarks)                             \
  X(SampleOffsets)                         \
  X(MarkPresence)                          \
  X(ClaimShapes)                           \
  X(FindLeaders)                           \
  X(GatherTables)                          \
  X(WriteTiles)                            \
  X(SubtractOne)                           \
  X(CheckCoo)                              \
  X(FindCooOffsets)                        \
  X(KeyCooEntries)                         \
  X(KeyEntries)                            \
  X(MarkNewKeys)                           \
  X(CompactKeys)                           \
  X(FindRowStarts)                         \
  SLANT_EACH_SCALAR(X, GatherValues)       \
  SLANT_EACH_SCALAR(X, ProposeConstants)   \
  SLANT_EACH_SCALAR(X, ExportCsr)          \
  SLANT_EACH_SCALAR(X, CheckUniform)       \
  SLANT_EACH_SCALAR(X, StoreBlockDiagonal) \
  X(MeasureRows)                           \
  X(MeasureExtent)                         \
  X(SpreadDiagonals)                       \
  X(SampleTiles)                           \
  X(FindParts)                             \
  SLANT_EACH_SCALAR(X, PackParts)          \
  SLANT_EACH_SCALAR(X, UnpackParts)        \
  SLANT_EACH_SCALAR(X, StoreCsrDiagonal)   \
  X(MeasureSlices)                         \
  X(PlaceSlices)                           \
  SLANT_EACH_SCALAR(X, PackSlices)         \
  SLANT_EACH_SCALAR(X, UnpackSlices)       \
  SLANT_EACH_SCALAR(X, StoreSellValues)    \
  SLANT_EACH_SCALAR(X, StoreSellDiagonal)  \
  X(CountStrays)                           \
  X(SumStrays)                             \
  SLANT_EACH_SCALAR(X, SplitEntries)       \
  SLANT_EACH_SCALAR(X, GatherStrays)       \
  SLANT_EACH_SCALAR(X, ScatterStrays)      \
  X(ScatterStrays<int>)                    \
  X(AddStrayOffsets)
// clang-format on

#define SLANT_RUN_ON_CPU(...) template void run(const __VA_ARGS__&, int);
#define SLANT_RUN_ON_CUDA(...) template int run(const __VA_ARGS__&, CUstream_st*);
