#include "operators/operator.hpp"

#include "formats/diagonal_storage.hpp"

namespace slant::detail {

template <class T>
Operator<T>::Operator(const LinearOperator<T>& a, Reducer& reducer)
    : space_(reducer, a.size()), analysis_(a, reducer) {}

template <class T>
template <class Use>
bool Operator<T>::if_fused(const Use& use) const {
  return state().matrix && state().matrix->visit([&](auto& h) {
    const auto* fused = h.storage().fused();
    if (fused != nullptr) use(h, *fused);
    return fused != nullptr;
  });
}

template <class T>
Workload Operator<T>::workload() {
  const auto rows = static_cast<double>(space_.size());
  Workload load{rows, rows, 0, sizeof(T), sizeof(kernels::Single<Lowered<T>>), 0, rows};
  if (!facts().measured) return load;
  state().matrix->visit([&]<class M>(MatrixState<M>& h) {
    load.entries = static_cast<double>(h.nnz());
    load.matrix_bytes = static_cast<double>(h.storage().streamed_bytes());
    const double rounded = facts().frame.real_couplings ? sizeof(float) : load.single_bytes;
    load.fused = h.storage().fused() != nullptr;
    if (load.fused) {
      load.value_bytes = rounded * static_cast<double>(analysis_.couplings(h).stored_values());
      load.spared_bytes = static_cast<double>(analysis_.couplings(h).spared_values() * sizeof(M));
      load.reach = static_cast<double>(analysis_.couplings(h).reach());
    } else {
      load.value_bytes = std::max(load.matrix_bytes - load.entries * (sizeof(M) - rounded), 0.0);
    }
  });
  return load;
}

template <class T>
void Operator<T>::prepare(bool products, bool moments) const {
  if (!state().matrix) return;
  state().matrix->visit([&](const auto& h) {
    const auto* diagonals = h.storage().diagonal_part();
    if (diagonals == nullptr) return;
    constexpr bool complex_vectors = kernels::is_complex<Lowered<T>>;
    const bool fused = h.storage().fused() != nullptr;
    if (products || !fused) diagonals->prepare({complex_vectors});
    if (moments && fused) diagonals->prepare({complex_vectors, true});
  });
}

template <class T>
bool Operator<T>::is_costly() const {
  bool costly = true;
  if_fused([&](const auto& /*h*/, const auto& fused) {
    costly = fused.streamed_bytes() > 2 * space_.size() * Index{sizeof(T)};
  });
  return costly;
}

template <class T>
void Operator<T>::apply(const T* x, T* w) const {
  const auto factor = static_cast<RealOf<T>>(gain);
  state().multiply(factor * state().alpha(), factor * state().sigma(), x, w);
}

template <class T>
ProductDots<T> Operator<T>::apply(const T* x, T* w, const T* u, const T* z, Form form) const {
  const auto factor = static_cast<RealOf<T>>(gain);
  return multiply(factor * state().alpha(), factor * state().sigma(), x, w, u, z, form);
}

template <class T>
ProductDots<T> Operator<T>::multiply(T of_hx, T of_x, const T* x, T* w, const T* u, const T* z,
                                     Form form) const {
  Reducer& reducer = space_.reducer();
  if (if_fused([&]<class M>(const MatrixState<M>& /*h*/, const auto& fused) {
        fused.run(kernels::Moments<Lowered<M>, Lowered<T>>{fused.view(), lower(of_hx), lower(of_x),
                                                           lower(x), lower(w), lower(u), lower(z),
                                                           form, reducer.sums()});
      })) {
    return reducer.read<ProductDots<T>>();
  }
  state().multiply(of_hx, T{}, x, w);
  Pass<T> pass = of_x == T{} ? space_.pass() : space_.pass(w).add(1, w).add(of_x, x);
  pass.square(u).square(w).dot(u, w, form);
  if (z != nullptr) pass.dot(z, w, form);
  const auto [uu, ww, uw, zw] = pass.measure();
  return {std::real(uu), std::real(ww), uw, zw};
}

template <class T>
void Operator<T>::queue_residual(ResidualTask<T> task, T* scratch) {
  const Device& device = space_.device();
  analysis_.catch_up();
  if (task.x != nullptr && if_fused([&]<class M>(MatrixState<M>& h, const auto& fused) {
        const auto couplings = analysis_.couplings(h).without_main(fused.view());
        task.sums = space_.reducer().sums();
        launch(device, kernels::Residual<Lowered<M>, Lowered<T>>{
                           task, couplings, analysis_.diagonal(h), lower(state().sigma()),
                           lower(state().alpha())});
      })) {
    return;
  }
  const T* x = reinterpret_cast<const T*>(task.x);
  // A function may divide by the length of what it is given, as a Jacobian-free one does.
  if (x != nullptr && !state().matrix && space_.norm(x) == 0) task.x = nullptr;
  if (task.x != nullptr) state().apply(x, scratch);
  task.sums = space_.reducer().sums();
  launch(device, kernels::FinishResidual<Lowered<T>>{task, space_.size(), lower(scratch)});
}

template <class T>
CarefulNorms Operator<T>::careful_residual(const T* b, const T* x, double scale, T* r) {
  const double norm = facts().norm_bound;
  const auto [plain, scaled, scaled_b] =
      state().matrix->visit([&]<class M>(const MatrixState<M>& h) {
        return space_.reducer().run(kernels::CarefulResidual<Lowered<M>, Lowered<T>>{
            space_.size(), h.storage().parts().entries, lower(state().sigma()),
            lower(state().alpha()), norm, scale, lower(b), lower(x), lower(r)});
      });
  return {std::sqrt(plain), scaled > 0 ? std::sqrt(scaled / scaled_b) : 0};
}

template <class T>
Operator<T>::HermitianPart::HermitianPart(Operator& a) : a_(a) {
  const Facts& facts = a.facts();
  const Frame& frame = facts.frame;
  if (!facts.measured) {
    alpha_ = 1;
    of_hx_ = a.gain;
    return;
  }
  // The imaginary part that the matrix's diagonal has throughout goes to sigma.
  const std::complex<double> own(0, facts.imaginary.middle() - frame.shift.imag());
  sigma_ = a.gain * (std::complex<double>(a.state().sigma()) + frame.unit * own);
  alpha_ = a.gain * frame.unit;
  of_hx_ = frame.turn;
  of_x_ = -own;
}

template <class T>
void Operator<T>::HermitianPart::multiply(const T* x, T* w) const {
  a_.state().multiply(narrow<T>(of_hx_), narrow<T>(of_x_), x, w);
}

template <class T>
ProductDots<T> Operator<T>::HermitianPart::moments(const T* x, double shift, T* w) const {
  return a_.multiply(narrow<T>(of_hx_), narrow<T>(of_x_ - shift), x, w, x, nullptr, Form::real);
}

template <class T>
void Operator<T>::HermitianPart::recur(const T* x, double shift, double scale, const T* z,
                                       double weight, T* y) const {
  a_.if_fused([&]<class M>(const MatrixState<M>& /*h*/, const auto& fused) {
    fused.run(kernels::Product<Lowered<M>, Lowered<T>>{
        fused.view(), lower(narrow<T>(scale * of_hx_)), lower(narrow<T>(scale * (of_x_ - shift))),
        lower(narrow<T>(weight)), lower(x), lower(z), lower(y)});
  });
}

#define SLANT_INSTANTIATE(T) template class Operator<T>;
SLANT_FOR_SCALARS(SLANT_INSTANTIATE)
#undef SLANT_INSTANTIATE

}  // namespace slant::detail
