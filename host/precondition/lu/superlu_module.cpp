#include "precondition/lu/superlu_module.hpp"

#include <slu_ddefs.h>
#include <slu_zdefs.h>

#include <algorithm>
#include <complex>
#include <utility>

#include "core/checks.hpp"
#include "precondition/lu/superlu_session.hpp"

namespace slant::detail {
namespace {

struct Routines {
  Dtype_t type;
  decltype(&dgsequ) find_scales;
  decltype(&dlaqgs) scale;
  decltype(&dgstrf) complete;
  decltype(&dgsitrf) incomplete;
};

constexpr Routines real_routines{SLU_D, dgsequ, dlaqgs, dgstrf, dgsitrf};
constexpr Routines complex_routines{SLU_Z, zgsequ, zlaqgs, zgstrf, zgsitrf};

/// The columns that are updated together. `max_factorised_rows` depends on it.
constexpr int panel_columns = 8;

/// More would merge the leaves of the elimination tree into dense blocks, which measures slower.
constexpr int relaxed_columns = 1;

/// The share of its column's largest entry at which the diagonal is taken as the pivot, where the
/// ordering counts on that. It is SuperLU's advice for such matrices.
constexpr double diagonal_threshold = 0.001;

/// The least drop tolerance, and the least size of a scaled column. Where their product is zero, an
/// ILU keeps repeated zeros and overruns an array with them, or divides by zero and exits.
constexpr double negligible = 1e-100;

/// The most columns at one distance from a first, which stands for the size of a separator.
template <class W>
Index widest_front(const Compressed<W, int>& a) {
  std::vector<char> reached(a.size());
  std::vector<int> front, next;
  Index widest = 0;
  for (int first = 0; first < a.size(); ++first) {
    if (std::exchange(reached[first], 1) != 0) continue;
    for (front.assign(1, first); !front.empty(); front.swap(next)) {
      widest = std::max(widest, std::ssize(front));
      next.clear();
      for (const int column : front) {
        for (int entry = a.offsets[column]; entry < a.offsets[column + 1]; ++entry) {
          if (std::exchange(reached[a.indices[entry]], 1) == 0) next.push_back(a.indices[entry]);
        }
      }
    }
  }
  return widest;
}

/// Minimum degree on A + A' gives about half of COLAMD's fill, if the pivots stay on the diagonal.
/// It takes minutes on a graph with dense rows, or with wider fronts than a mesh has.
template <class W>
bool suits_symmetric_ordering(const Compressed<W, int>& a) {
  const double dense = std::max(16.0, 10 * std::sqrt(a.size()));
  Index mirrored = 0;
  for (int column = 0; column < a.size(); ++column) {
    if (a.offsets[column + 1] - a.offsets[column] > dense) return false;
    double diagonal = 0, largest = 0;
    for (int entry = a.offsets[column]; entry < a.offsets[column + 1]; ++entry) {
      const int row = a.indices[entry];
      largest = std::max(largest, std::abs(a.values[entry]));
      if (row == column) diagonal = std::abs(a.values[entry]);
      mirrored += std::binary_search(a.indices.begin() + a.offsets[row],
                                     a.indices.begin() + a.offsets[row + 1], column);
    }
    if (diagonal < diagonal_threshold * largest) return false;
  }
  const double mesh_front = std::max(2000.0, 3 * std::pow(a.size(), 2.0 / 3));
  return 10 * mirrored >= 9 * std::ssize(a.indices) &&
         static_cast<double>(widest_front(a)) <= mesh_front;
}

/// Brings the largest entry of each row, and then of each column, near to 1.
template <class W>
void equilibrate(const Routines& routines, const Compressed<W, int>& a, SuperMatrix& same,
                 std::vector<double>& row_scales, std::vector<double>& column_scales) {
  double row_ratio = 0, column_ratio = 0, largest = 0;
  int status = 0;
  routines.find_scales(&same, row_scales.data(), column_scales.data(), &row_ratio, &column_ratio,
                       &largest, &status);
  require(status == 0,
          "the matrix is singular to working precision: column {} (counting from 0) vanishes "
          "beside the rest of its rows",
          status - a.size() - 1);
  char scaled = 'N';
  routines.scale(&same, row_scales.data(), column_scales.data(), 0, 0, largest, &scaled);  // Both.
  for (int column = 0; column < a.size(); ++column) {
    double sum = 0;
    for (int entry = a.offsets[column]; entry < a.offsets[column + 1]; ++entry) {
      sum += std::abs(a.values[entry]);
    }
    require(sum >= negligible && std::isfinite(sum),
            "column {} (counting from 0) of the matrix cannot be scaled: its values are too near "
            "the ends of their type's range",
            column);
  }
}

/// Calls `visit(row, column, value)` for the supernodes, which hold L and the part of U near it.
template <class W, class Visit>
void for_each_in_supernodes(const SuperMatrix& lower, const Visit& visit) {
  const auto& store = *static_cast<const SCformat*>(lower.Store);
  for (int column = 0; column < lower.ncol; ++column) {
    const int leader = store.sup_to_col[store.col_to_sup[column]];
    const W* value = static_cast<const W*>(store.nzval) + store.nzval_colptr[column];
    for (int k = store.rowind_colptr[leader]; k < store.rowind_colptr[leader + 1]; ++k) {
      visit(store.rowind[k], column, *value++);
    }
  }
}

template <class W>
void copy_by_rows(const SuperMatrix& lower, const SuperMatrix& upper, const SuperLuSession& session,
                  Factors<W>& factors) {
  const auto& rest = *static_cast<const NCformat*>(upper.Store);
  const int size = lower.ncol;
  const Index entries =
      Index{static_cast<const SCformat*>(lower.Store)->nzval_colptr[size]} + rest.colptr[size];
  session.require_room(entries * (sizeof(W) + sizeof(int)));
  factors.pivots.resize(size);
  factors.lower = compress<W, Index>(size, [&](const auto& add) {
    for_each_in_supernodes<W>(lower, [&](int row, int column, W value) {
      if (row > column) add(row, column, value);
      if (row == column) factors.pivots[row] = value;
    });
  });
  factors.upper = compress<W, Index>(size, [&](const auto& add) {
    for_each_in_supernodes<W>(lower, [&](int row, int column, W value) {
      if (row < column) add(row, column, value);
    });
    for (int column = 0; column < size; ++column) {
      for (int k = rest.colptr[column]; k < rest.colptr[column + 1]; ++k) {
        add(rest.rowind[k], column, static_cast<const W*>(rest.nzval)[k]);
      }
    }
  });
}

template <class Item>
std::vector<Item> moved_to(const std::vector<int>& steps, const std::vector<Item>& items) {
  std::vector<Item> moved(items.size());
  for (std::size_t i = 0; i < items.size(); ++i) moved[steps[i]] = items[i];
  return moved;
}

template <class W>
Factors<W> factorise_within(Compressed<W, int> a, const std::optional<IluOptions>& incomplete,
                            std::size_t budget, const SetupWatch& watch) {
  const Routines& routines = std::is_same_v<W, double> ? real_routines : complex_routines;
  const int size = a.size(), entries = a.offsets.back();
  NCformat store{entries, a.values.data(), a.indices.data(), a.offsets.data()};
  SuperMatrix matrix{SLU_NC, routines.type, SLU_GE, size, size, &store};
  std::vector<double> row_scales(size), column_scales(size);
  equilibrate(routines, a, matrix, row_scales, column_scales);

  // The routines under SuperLU's drivers are called, so MC64, which is not free software and which
  // aborts in Debian's build, is never reached.
  superlu_options_t options{};
  if (incomplete) {
    ilu_set_default_options(&options);
    options.ILU_DropTol = std::max(incomplete->drop_tolerance, negligible);
    // SuperLU never gets past an array of one element, which it grows by half.
    options.ILU_FillFactor = std::max(first_fill(size, entries, incomplete), 2.0 / entries);
  } else {
    set_default_options(&options);
  }
  const bool symmetric = suits_symmetric_ordering(a);
  if (symmetric) options.DiagPivotThresh = diagonal_threshold;

  std::vector<int> row_steps(size, -1), column_steps(size), tree(size), numbers(size);
  std::iota(numbers.begin(), numbers.end(), 0);
  SuperLuSession session(budget, watch, {incomplete.has_value(), !std::is_same_v<W, double>});
  SuperMatrix ordered{}, lower{}, upper{};
  GlobalLU_t state{};
  SuperLUStat_t counts{};
  int status = 0;
  StatInit(&counts);
  get_perm_c(symmetric ? MMD_AT_PLUS_A : COLAMD, &matrix, column_steps.data());
  sp_preorder(&options, &matrix, column_steps.data(), tree.data(), &ordered);
  Factors<W> factors;
  factors.columns = moved_to(column_steps, numbers);
  try {
    (incomplete ? routines.incomplete : routines.complete)(
        &options, &ordered, relaxed_columns, panel_columns, tree.data(), nullptr, 0,
        column_steps.data(), row_steps.data(), &lower, &upper, &state, &counts, &status);
  } catch (const NoPivot& failure) {
    throw InvalidArgument(fmt::format(
        incomplete
            ? fmt::runtime("the incomplete factors overflow at column {} (counting from 0); "
                           "use a smaller drop tolerance, or a complete LU")
            : fmt::runtime("the matrix is singular to working precision: column {} (counting "
                           "from 0) has a zero pivot"),
        factors.columns[failure.step]));
  }
  // For an ILU, the status counts the zero pivots that it has replaced.
  if (lower.Store == nullptr) throw OutOfMemory("SuperLU has no memory for the factors");

  copy_by_rows(lower, upper, session, factors);
  factors.rows = moved_to(row_steps, numbers);
  factors.row_scales = moved_to(row_steps, row_scales);
  factors.column_scales = moved_to(column_steps, column_scales);
  factors.operations = session.operations() + counts.ops[FACT];
  // The session sees none of these if the program had loaded SuperLU already.
  Destroy_SuperNode_Matrix(&lower);
  Destroy_CompCol_Matrix(&upper);
  Destroy_CompCol_Permuted(&ordered);
  StatFree(&counts);
  return factors;
}

}  // namespace
}  // namespace slant::detail

const slant::detail::Factorisers* slant_superlu_factorisers() {
  using slant::detail::factorise_within;
  static constexpr slant::detail::Factorisers both{factorise_within<double>,
                                                   factorise_within<std::complex<double>>};
  return &both;
}
