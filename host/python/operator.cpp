#include "operator.hpp"

#include "array.hpp"
#include "device.hpp"
#include "slant/factorisation.hpp"
#include "turn.hpp"

namespace slant::python {
namespace {

/// What an operator needs is an attribute, where the garbage collector and weak references see it.
nb::object needing(nb::handle needs, Operator made) {
  nb::object object = nb::cast(std::move(made));
  object.attr("needs") = needs;
  return object;
}

nb::object shifted_operator(nb::handle matrix, std::string_view type, Complex shift, Complex scale,
                            bool hermitian) {
  const MatrixHandle& h = nb::cast<const BoundMatrix&>(matrix).shared;
  const auto make = [&]<class T>(T) {
    return with_matrix_on<T>(*h, [&](const auto& a) -> AnyOf<LinearOperator> {
      return LinearOperator<T>::shifted(narrowed<T>(shift), narrowed<T>(scale), a,
                                        hermitian ? Symmetry::hermitian : Symmetry::general);
    });
  };
  return needing(matrix,
                 {in_turn(&h->lock, [&] { return with_scalar(type_named(type), make); }), h});
}

/// It reads its matrix to follow the updates, and so shares that one's lock.
template <class Make>
nb::object preconditioner_of(nb::handle given, std::string_view type, const Make& make) {
  const Operator a = operator_from(given, type_named(type));
  const auto typed = [&](const auto& own) -> AnyOf<LinearOperator> { return make(own); };
  return needing(given, {in_turn(a.lock(), [&] { return std::visit(typed, a.linear); }), a.matrix});
}

nb::object jacobi_operator(nb::handle a, std::string_view type, Index block_size) {
  return preconditioner_of(a, type, [&](const auto& own) { return block_jacobi(own, block_size); });
}

nb::object chebyshev_operator(nb::handle a, std::string_view type, int degree) {
  return preconditioner_of(a, type, [&](const auto& own) { return chebyshev(own, {degree}); });
}

nb::object fft_operator(nb::handle a, std::string_view type, const std::vector<Index>& grid) {
  return preconditioner_of(a, type, [&](const auto& own) { return fft_inverse(own, {grid}); });
}

nb::object amg_operator(nb::handle a, std::string_view type, double strength, Index block_size,
                        nb::handle near_null) {
  MultigridOptions options = multigrid_options(block_size, near_null);
  options.strength = strength;
  return preconditioner_of(a, type, [&](const auto& own) { return amg(own, options); });
}

nb::object ilu_operator(nb::handle a, std::string_view type, double drop_tolerance,
                        double fill_limit) {
  const IluOptions options{drop_tolerance, fill_limit};
  return preconditioner_of(a, type, [&](const auto& own) { return ilu(own, options); });
}

nb::object lu_operator(nb::handle a, std::string_view type) {
  return preconditioner_of(a, type, [](const auto& own) { return lu(own); });
}

/// `function()` returns the product with `argument`. Python never sees the solver's own memory,
/// which it could keep for longer than the solver lives.
nb::object function_operator(const Queue& queue, nb::handle argument, nb::handle function) {
  const Array staged(argument);
  const auto make = [&]<class T>(T) -> AnyOf<LinearOperator> {
    const auto apply = [device = queue.device(), to = staged.as<T>(), function](
                           VectorView<const T> x, VectorView<T> y) {
      copy<T>(device, x, to);
      const Turn::Pause pause;
      const Array product(function());
      copy<T>(device, product.as<const T>(), y);
    };
    return LinearOperator<T>(queue.device(), staged.as<T>().size(), apply);
  };
  return needing(nb::make_tuple(function, argument), {with_scalar(staged.type(), make)});
}

void apply_operator(nb::handle given, nb::handle input, nb::handle output) {
  const Array x(input);
  const Array y(output);
  const Operator a = operator_from(given, x.type());
  const Turn turn(a.lock());
  with_scalar(x.type(), [&]<class T>(T) { a.as<T>().apply(x.as<const T>(), y.as<T>()); });
}

}  // namespace

Operator operator_from(nb::handle given, nb::dlpack::dtype vectors) {
  if (!nb::isinstance<BoundMatrix>(given)) return nb::cast<const Operator&>(given);
  const MatrixHandle& shared = nb::cast<const BoundMatrix&>(given).shared;
  const auto make = [&]<class T>(T) {
    return with_matrix_on<T>(
        *shared, [](const auto& a) -> AnyOf<LinearOperator> { return LinearOperator<T>(a); });
  };
  return {in_turn(&shared->lock, [&] { return with_scalar(vectors, make); }), shared};
}

MultigridOptions multigrid_options(Index block_size, nb::handle near_null) {
  const Array held(near_null);
  const VectorView<const double> vectors = held.as<const double>();
  return {.block_size = block_size,
          .near_null = std::vector(vectors.data(), vectors.data() + vectors.size())};
}

void bind_operator(nb::module_& module) {
  nb::class_<Operator>(module, "Operator", nb::dynamic_attr())
      .def_static("shifted", &shifted_operator)
      .def_static("jacobi", &jacobi_operator)
      .def_static("chebyshev", &chebyshev_operator)
      .def_static("fft_inverse", &fft_operator)
      .def_static("amg", &amg_operator)
      .def_static("ilu", &ilu_operator)
      .def_static("lu", &lu_operator)
      .def_static("calling", &function_operator);
  module.def("apply", &apply_operator);
}

}  // namespace slant::python
