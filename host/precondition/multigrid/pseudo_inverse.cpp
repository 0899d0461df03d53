#include "precondition/multigrid/pseudo_inverse.hpp"

// Eigen's threads would not heed the device's limit, and their number could change the bits.
#define EIGEN_DONT_PARALLELIZE
#include <Eigen/QR>

namespace slant::detail::multigrid {

std::vector<double> pseudo_inverse(const std::vector<double>& a, Index size, double threshold) {
  Eigen::CompleteOrthogonalDecomposition<Eigen::MatrixXd> factors(size, size);
  factors.setThreshold(threshold);
  factors.compute(Eigen::MatrixXd(Eigen::Map<const Eigen::MatrixXd>(a.data(), size, size)));
  const Eigen::MatrixXd inverse = factors.pseudoInverse();
  return {inverse.data(), inverse.data() + inverse.size()};
}

/// As the real matrix of twice the size that acts on real and imaginary parts.
std::vector<std::complex<double>> pseudo_inverse(const std::vector<std::complex<double>>& a,
                                                 Index size, double threshold) {
  const auto corner = [size](Index k) { return k / size * 4 * size + k % size * 2; };
  std::vector<double> parts(4 * a.size());
  for (Index k = 0; k < std::ssize(a); ++k) {
    parts[corner(k)] = parts[corner(k) + 2 * size + 1] = a[k].real();
    parts[corner(k) + 1] = a[k].imag();
    parts[corner(k) + 2 * size] = -a[k].imag();
  }
  parts = pseudo_inverse(parts, 2 * size, threshold);
  std::vector<std::complex<double>> inverse(a.size());
  for (Index k = 0; k < std::ssize(a); ++k) inverse[k] = {parts[corner(k)], parts[corner(k) + 1]};
  return inverse;
}

}  // namespace slant::detail::multigrid
