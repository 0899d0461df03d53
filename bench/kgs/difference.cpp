#include "kgs/difference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "harness/array.hpp"

namespace slant::bench {
namespace {

template <Scalar T>
Array<T> download(const Device& device, VectorView<const T> elements) {
  Array<T> host(Device::cpu(), elements.size());
  copy<T>(device, elements, host.view());
  return host;
}

template <Scalar T>
double difference(const Device& device, VectorView<const T> field, VectorView<const T> reference) {
  const Array<T> x = download(device, field);
  const Array<T> y = download(device, reference);
  const Index size = y.size();
  double error = 0;
  double scale = 0;
#pragma omp parallel for reduction(+ : error, scale)
  for (Index i = 0; i < size; ++i) {
    error += std::norm(x.data()[i] - y.data()[i]);
    scale += std::norm(y.data()[i]);
  }
  if (std::isnan(error)) return std::numeric_limits<double>::infinity();
  return error == 0 ? 0 : std::sqrt(error / scale);
}

}  // namespace

double field_difference(const Device& device, const kgs::Snapshot& fields,
                        const kgs::Snapshot& reference) {
  return std::max({difference(device, fields.psi, reference.psi),
                   difference(device, fields.phi, reference.phi),
                   difference(device, fields.phi_t, reference.phi_t)});
}

}  // namespace slant::bench
