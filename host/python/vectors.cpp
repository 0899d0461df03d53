#include "array.hpp"
#include "device.hpp"
#include "turn.hpp"

namespace slant::python {
namespace {

Complex dot_arrays(const Queue& queue, nb::handle left, nb::handle right) {
  const Array x(left);
  const Array y(right);
  const Turn turn;
  return with_scalar(x.type(), [&]<class T>(T) {
    return Complex(dot<T>(queue.device(), x.as<const T>(), y.as<const T>()));
  });
}

double norm_of_array(const Queue& queue, nb::handle given) {
  const Array x(given);
  const Turn turn;
  return with_scalar(x.type(),
                     [&]<class T>(T) { return slant::norm<T>(queue.device(), x.as<const T>()); });
}

void combine_arrays(const Queue& queue, Complex alpha, nb::handle input, Complex beta,
                    nb::handle output) {
  const Array x(input);
  const Array y(output);
  const Turn turn;
  with_scalar(y.type(), [&]<class T>(T) {
    axpby<T>(queue.device(), narrowed<T>(alpha), x.as<const T>(), narrowed<T>(beta), y.as<T>());
  });
}

}  // namespace

void bind_vectors(nb::module_& module) {
  module.def("dot", &dot_arrays);
  module.def("norm", &norm_of_array);
  module.def("axpby", &combine_arrays);
}

}  // namespace slant::python
