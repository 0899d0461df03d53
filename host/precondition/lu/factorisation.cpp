#include "precondition/lu/factorisation.hpp"

#include "core/space.hpp"
#include "formats/stream_arrays.hpp"
#include "precondition/lu/structure.hpp"
#include "precondition/lu/sweep.hpp"

namespace slant {
namespace detail {
namespace {

/// What SuperLU works in for factors of V. Pivots chosen in double precision serve floats better.
template <class V>
using Widened = std::conditional_t<std::is_floating_point_v<V>, double, std::complex<double>>;

template <class T>
bool has_real_entries(const OperatorState<T>& a) {
  return (std::is_floating_point_v<T> || a.matrix->real_h) && std::imag(a.sigma()) == 0 &&
         std::imag(a.alpha()) == 0;
}

/// At most.
template <class T>
Index entries_of(const OperatorState<T>& a) {
  return a.matrix->visit([](const auto& h) { return h.nnz(); }) + (a.sigma() != T{} ? a.size : 0);
}

/// sigma I + alpha H, by columns and without its zeros.
template <class W, class M>
Compressed<W, int> shifted_columns(W sigma, W alpha, const CsrMatrix<M>& h) {
  return compress<W, int>(h.rows, [&](const auto& add) {
    for (int row = 0; row < h.rows; ++row) {
      const auto add_finite = [&](int column, W value) {
        require(has_finite_parts(value),
                "the matrix has no factors: its entry in row {}, column {} (counting from 0) is "
                "not finite",
                row, column);
        add(column, row, value);
      };
      W diagonal = sigma;
      for (Index entry = h.row_offsets[row]; entry < h.row_offsets[row + 1]; ++entry) {
        const W value = alpha * static_cast<Widened<M>>(h.values[entry]);
        if (h.columns[entry] == row) {
          diagonal += value;
        } else {
          add_finite(h.columns[entry], value);
        }
      }
      add_finite(row, diagonal);
    }
  });
}

/// The factors are of V, which is T or, if the operator is, real.
template <class T, class V>
class Factorisation final : public Preconditioner<T> {
public:
  Factorisation(Analysis<T>& analysis, const std::optional<IluOptions>& incomplete)
      : analysis_(analysis), a_(analysis.state()), incomplete_(incomplete) {
    refresh();
  }

  PreconditionerKind kind() const noexcept override {
    return incomplete_ ? PreconditionerKind::ilu : PreconditionerKind::lu;
  }

  PreconditionerTraits traits() override {
    if (incomplete_) return {false, false, true};  // L and U drop different entries.
    const Facts& facts = analysis_.facts();
    return {facts.symmetric, facts.definite, true};
  }

  /// Earlier factors cannot serve a method that counts on a symmetry which they lack.
  void follow() override {
    if (!is_stale()) return;
    const PreconditionerTraits now = traits();
    if ((now.symmetric && !made_.symmetric) || (now.definite && !made_.definite)) refresh();
  }

  bool is_stale() override { return factorised_ != a_.matrix->updates(); }

  /// One that fails leaves the earlier factors in use.
  void refresh() override {
    a_.device.state().require_no_capture("a factorisation");
    try {
      if (a_.size > 0) take(factorise(read_matrix(), incomplete_));
    } catch (const std::bad_alloc&) {
      throw OutOfMemory("the host has no memory left for the factors");
    }
    made_ = traits();
    factorised_ = a_.matrix->updates();
  }

  double refresh_cost(double /*iteration_seconds*/) const noexcept override {
    return refresh_cost_;
  }

  Index apply(const T* r, double /*norm*/, T* z, void* /*scratch*/) override {
    // New values give new pivots, and so other arrays and launches than a graph would hold.
    a_.device.state().require_no_capture("a preconditioner by LU factors");
    if (!sweeps_) return 0;
    sweeps_->lower.solve(r, z);
    sweeps_->upper.solve(z, z);
    return 0;
  }

private:
  using W = Widened<V>;

  struct Sweeps {
    Sweep<V> lower;
    Sweep<V> upper;
  };

  Compressed<W, int> read_matrix() const {
    const Index entries = entries_of(a_);
    require(a_.size <= max_factorised_rows && entries <= max_factorised_entries,
            "the matrix has {} rows and {} entries, but SuperLU's 32-bit indices allow at most {} "
            "and {}",
            a_.size, entries, max_factorised_rows, max_factorised_entries);
    const FactorMemory needs = factor_memory(a_, first_fill(a_.size, entries, incomplete_));
    require_memory(Device::cpu(), needs.host,
                   incomplete_ ? "an ILU with this fill limit" : "the start of an LU");
    require_memory(a_.device, needs.device, "the factors");
    Compressed<W, int> columns = a_.matrix->visit([&]<class M>(MatrixState<M>& h) {
      if constexpr (ActsOn<M, V>) {
        return shifted_columns(narrow<W>(a_.sigma()), narrow<W>(a_.alpha()), h.arrays()->to_host());
      } else {
        return Compressed<W, int>{};  // Real factors are made only of a real matrix.
      }
    });
    require_full_structure(columns.offsets, columns.indices);
    return columns;
  }

  void take(const Factors<W>& factors) {
    Sweeps sweeps{{a_.device, Triangle::lower, factors}, {a_.device, Triangle::upper, factors}};
    // Roughly what SuperLU takes, with the ordering and the copies, on one core of an AMD EPYC.
    constexpr double operation_seconds = 0.5e-9, entry_seconds = 80e-9;
    const Index entries = entries_of(a_);
    const auto all_entries =
        static_cast<double>(entries + sweeps.lower.entries() + sweeps.upper.entries());
    const double product_seconds = a_.device.state().machine.pass_seconds(
        static_cast<double>(Sweep<T>::bytes_for(2 * a_.size, entries)), 3);
    refresh_cost_ = (factors.operations * operation_seconds + all_entries * entry_seconds) /
                    (product_seconds + sweeps.lower.seconds() + sweeps.upper.seconds());
    sweeps_ = std::move(sweeps);
  }

  Analysis<T>& analysis_;
  const OperatorState<T>& a_;
  std::optional<IluOptions> incomplete_;
  std::optional<Sweeps> sweeps_;  // None for a matrix with no rows.
  Index factorised_ = -1;         // The matrix's updates.
  PreconditionerTraits made_;     // Of the factors in use.
  double refresh_cost_ = 0;
};

template <class T>
SharedPreconditioner<T> make_factorisation(Analysis<T>& analysis,
                                           const std::optional<IluOptions>& incomplete) {
  require_matrix(analysis, incomplete ? PreconditionerKind::ilu : PreconditionerKind::lu);
  if (has_real_entries(analysis.state())) {
    return std::make_shared<Factorisation<T, RealOf<T>>>(analysis, incomplete);
  }
  return std::make_shared<Factorisation<T, T>>(analysis, incomplete);
}

}  // namespace

template <class T>
FactorMemory factor_memory(const OperatorState<T>& a, double fill) {
  const bool real = has_real_entries(a);
  const auto rows = static_cast<double>(a.size), entries = static_cast<double>(entries_of(a));
  const double wide = real ? sizeof(double) : 2 * sizeof(double);
  const double filled = std::min(fill * entries, 0x1p32);
  // SuperLU takes that room for each of L and U, beside work arrays of a panel's width. The matrix
  // and a copy of the factors by rows are there at the same time.
  const double host = (3 * filled + entries) * (wide + sizeof(int)) + rows * (200 + 12 * wide);
  const auto count = static_cast<Index>(filled);
  return {static_cast<std::size_t>(host), real ? Sweep<RealOf<T>>::bytes_for(2 * a.size + 1, count)
                                               : Sweep<T>::bytes_for(2 * a.size + 1, count)};
}

template <class T>
SharedPreconditioner<T> make_ilu(Analysis<T>& analysis, const IluOptions& options) {
  require(options.drop_tolerance >= 0 && options.drop_tolerance < 1,
          "the ILU's drop tolerance is {}; it must be at least 0 and below 1",
          options.drop_tolerance);
  require(options.fill_limit >= 1, "the ILU's fill limit is {}; it must be at least 1",
          options.fill_limit);
  return make_factorisation(analysis, options);
}

template <class T>
SharedPreconditioner<T> make_lu(Analysis<T>& analysis) {
  return make_factorisation(analysis, std::nullopt);
}

}  // namespace detail

template <Scalar T>
LinearOperator<T> ilu(const LinearOperator<T>& a, const IluOptions& options) {
  return detail::publish<T>(
      a, [&](detail::Analysis<T>& analysis) { return make_ilu(analysis, options); });
}

template <Scalar T>
LinearOperator<T> lu(const LinearOperator<T>& a) {
  return detail::publish<T>(a, [](detail::Analysis<T>& analysis) { return make_lu(analysis); });
}

#define SLANT_INSTANTIATE(T)                                                                  \
  template LinearOperator<T> ilu(const LinearOperator<T>&, const IluOptions&);                \
  template LinearOperator<T> lu(const LinearOperator<T>&);                                    \
  template detail::FactorMemory detail::factor_memory(const OperatorState<T>&, double);       \
  template detail::SharedPreconditioner<T> detail::make_ilu(Analysis<T>&, const IluOptions&); \
  template detail::SharedPreconditioner<T> detail::make_lu(Analysis<T>&);
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant
