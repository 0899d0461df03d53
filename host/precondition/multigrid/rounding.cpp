#include "precondition/multigrid/rounding.hpp"

#include "formats/csr_input.hpp"

namespace slant::detail::multigrid {
namespace {

/// By the padding alone. The classifier would bring a sample of every level to the host.
Format format_for(const kernels::StreamPattern& a, IndexView offsets, IndexView columns,
                  Reducer& reducer) {
  constexpr Index most_diagonals = 64;
  if (a.rows == a.cols && a.entries <= most_diagonals * a.rows) {
    const CsrInput input(reducer.device(), a.rows, a.cols, offsets, columns);
    if (input.diagonals().size() * a.rows <= 2 * a.entries) return Format::dia;
  }
  const double slots = reducer.run(kernels::MeasureRows{
      kernels::ceil_div(a.rows, kernels::MeasureRows::slice_rows), as_csr(a), 0})[1];
  return slots <= 1.4 * static_cast<double>(a.entries) ? Format::sell : Format::csr;
}

}  // namespace

template <class W>
void store_rounded(const Plain<W>& a, const Lowered<W>* left, const Lowered<W>* right,
                   std::optional<Matrix<typename Level<W>::Rounded>>& rounded, Reducer& reducer) {
  using Rounded = typename Level<W>::Rounded;
  const Device& device = a.device();
  const CsrView<W> csr = a.arrays().view();
  const Array<Rounded> values(device, csr.values.size());
  launch(device,
         ops::RoundScaled<Lowered<W>>{csr.rows, a.rows(), left, right, lower(values.data())});
  const VectorView<const Rounded> view(device, values.data(), values.size());
  if (rounded) {
    rounded->update_values(view);
    return;
  }
  rounded.emplace(
      device, CsrView<Rounded>{csr.rows, csr.cols, csr.row_offsets, csr.columns, view},
      MatrixOptions{.format = format_for(a.arrays().pattern, csr.row_offsets, csr.columns, reducer),
                    .generation = Generation::never});
}

template void store_rounded(const Plain<double>&, const double*, const double*,
                            std::optional<Matrix<float>>&, Reducer&);
template void store_rounded(const Plain<std::complex<double>>&, const kernels::Complex<double>*,
                            const kernels::Complex<double>*,
                            std::optional<Matrix<std::complex<float>>>&, Reducer&);

}  // namespace slant::detail::multigrid
