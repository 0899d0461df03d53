#include "methods/crank_nicolson.hpp"

#include <array>

#include "kgs/laplacian.hpp"
#include "methods/residual.hpp"

namespace slant::bench {
namespace {

/// A product of one function of each coordinate, at the points of a grid.
class Separable {
public:
  template <class Factor>
  Separable(const std::vector<kgs::Axis>& axes, const Factor& factor) {
    for (const kgs::Axis& axis : axes) {
      std::vector<double> line(axis.points);
      for (Index j = 0; j < axis.points; ++j) {
        line[j] = factor(lines_.size(), axis.first + static_cast<double>(j) * axis.spacing);
      }
      lines_.insert(lines_.begin(), std::move(line));
    }
  }

  double operator()(Index point) const {
    double product = 1;
    for (const std::vector<double>& line : lines_) {
      product *= line[point % std::ssize(line)];
      point /= std::ssize(line);
    }
    return product;
  }

private:
  std::vector<std::vector<double>> lines_;  // The fastest axis first.
};

/// A Gaussian that starts where one of the collision's packets does, and moves as fast.
Separable well(const std::vector<kgs::Axis>& axes, double side, double time) {
  const std::array centre{side * (2.5 - time), side * 0.75, side * 0.25};
  return {axes,
          [&](std::size_t axis, double x) { return std::exp(-std::norm(x - centre.at(axis))); }};
}

/// 1 inside, and falling quadratically to 0 over the outer tenth of [-10, 10] at each end.
Separable interior(const std::vector<kgs::Axis>& axes) {
  return {axes, [](std::size_t /*axis*/, double x) {
            return 1 - std::norm(std::max(std::abs(x) - 8, 0.0) / 2);
          }};
}

Array<Complex> first_psi(const kgs::Options& options) {
  const std::vector<Complex> psi = kgs::initial_fields(options).psi;
  return upload(Device::cpu(), psi.data(), std::ssize(psi));
}

}  // namespace

template <Scalar Entry>
CrankNicolson<Entry>::CrankNicolson(const Device& device, const kgs::Options& options)
    : device_(device),
      axes_(kgs::axes(options)),
      dt_(options.dt),
      a_(options.coefficients.a),
      laplacian_(narrow_laplacian(Device::cpu(), options)),
      host_diagonal_(Device::cpu(), laplacian_.rows()),
      host_psi_(first_psi(options)),
      h_(make_hamiltonian()),
      solver_(LinearOperator<Complex>::shifted(1, {0, dt_ / 2}, h_)),
      psi_(device, host_psi_.view()) {}

template <Scalar Entry>
void CrankNicolson<Entry>::set_host_diagonal(double time) {
  double kinetic = 0;
  for (const kgs::Axis& axis : axes_) kinetic += 2 * a_ / (axis.spacing * axis.spacing);
  const Separable left = well(axes_, -1, time);
  const Separable right = well(axes_, 1, time);
  const Separable inside = interior(axes_);
  const Index points = host_diagonal_.size();
#pragma omp parallel for
  for (Index i = 0; i < points; ++i) {
    Entry& entry = host_diagonal_.data()[i];
    entry = kinetic - 2 * left(i) - 1.28 * right(i);
    if constexpr (!std::floating_point<Entry>) entry.imag(-20 * (1 - inside(i)));
  }
}

template <Scalar Entry>
Matrix<Entry> CrankNicolson<Entry>::make_hamiltonian() {
  set_host_diagonal(0);
  const Csr<Entry> h = shifted<Entry>(0, -a_, laplacian_);
  for (Index row = 0; row < h.rows(); ++row) {
    for (int entry = h.row_offsets()[row]; entry < h.row_offsets()[row + 1]; ++entry) {
      if (h.columns()[entry] == row) h.values.data()[entry] = host_diagonal_.data()[row];
    }
  }
  return {device_, h.view()};
}

// (I + i dt/2 H) u = psi gives the mean of the old psi and the new.
template <Scalar Entry>
StepCost CrankNicolson<Entry>::step() {
  set_host_diagonal((steps_++ + 0.5) * dt_);
  std::optional<Array<Entry>> on_gpu;
  if (is_gpu(device_)) on_gpu = copy_to(device_, host_diagonal_);
  const double seconds = seconds_of(device_, [&] {
    h_.update_diagonal(on_gpu ? on_gpu->view() : host_diagonal_.view());
    report_ = solver_.advance(psi_, psi_);
    psi_.axpby(2, solver_.solution(), -1);
  });
  if (!report_.converged()) {
    throw NumericalError("a solve stopped: " + std::string(to_string(report_.reason)));
  }
  const Array<Complex> before =
      std::exchange(host_psi_, download(device_, psi_.data(), psi_.size()));
  return {seconds, {report_.iterations, residual(before, host_psi_), report_.polynomial_products}};
}

template <Scalar Entry>
double CrankNicolson<Entry>::residual(const Array<Complex>& before,
                                      const Array<Complex>& after) const {
  const auto u = [&](Index i) { return 0.5 * (before.data()[i] + after.data()[i]); };
  const auto product = [&](Index row) {
    Complex sum = host_diagonal_.data()[row] * u(row);
    for (int entry = laplacian_.row_offsets()[row]; entry < laplacian_.row_offsets()[row + 1];
         ++entry) {
      const int column = laplacian_.columns()[entry];
      if (column != row) sum -= a_ * laplacian_.values.data()[entry] * u(column);
    }
    return u(row) + Complex(0, dt_ / 2) * sum;
  };
  return plain_residual(before.size(), [&](Index row) { return before.data()[row]; }, product);
}

template class CrankNicolson<double>;
template class CrankNicolson<Complex>;

}  // namespace slant::bench
