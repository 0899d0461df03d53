#include "kgs/laplacian.hpp"

#include "kgs/pointwise.hpp"

namespace slant::bench {

Csr<double> narrow_laplacian(const Device& device, const kgs::Options& options) {
  const CsrMatrix<double> wide = kgs::laplacian(options);
  const Index nnz = narrow(wide.row_offsets.back());
  const std::vector<int> offsets(wide.row_offsets.begin(), wide.row_offsets.end());
  return {std::make_shared<Pattern>(Pattern{upload(device, offsets.data(), wide.rows + 1),
                                            upload(device, wide.columns.data(), nnz), wide.cols}),
          upload(device, wide.values.data(), nnz), true};
}

template <Scalar T>
Csr<T> shifted(T sigma, T alpha, const Csr<double>& h) {
  using namespace pointwise;
  Csr<T> a{h.pattern, Array<T>(h.device(), h.nnz()), h.symmetric};
  for_each(h.device(), h.rows(),
           ShiftRow<Plain<T>>{h.row_offsets(), h.columns(), h.values.data(), plain(sigma),
                              plain(alpha), plain(a.values.data())});
  return a;
}

template Csr<double> shifted(double, double, const Csr<double>&);
template Csr<Complex> shifted(Complex, Complex, const Csr<double>&);

}  // namespace slant::bench
