#include "kgs/baseline_matrices.hpp"

#include <fmt/core.h>

#include "kgs/laplacian.hpp"
#include "kgs/pointwise.hpp"
#include "peers/audition.hpp"

namespace slant::bench {
namespace {

using namespace pointwise;

template <Scalar M, Scalar V>
struct Prepared {
  Csr<M> csr;
  Winner<M, V> winner;
};

/// Makes y = Hx on the real H into y = x - i(dt/2)Hx.
class ShiftedProduct final : public Product<double, Complex> {
public:
  ShiftedProduct(const Csr<double>& h, std::unique_ptr<Product> product, double half_dt)
      : device_(h.device()), rows_(h.rows()), product_(std::move(product)), half_dt_(half_dt) {}

  void multiply(const Complex* x, Complex* y) override {
    product_->multiply(x, y);
    for_each(device_, rows_, FinishSchroedingerProduct{plain(x), half_dt_, plain(y)});
  }

  ValueStorage<double> storage() override { return product_->storage(); }
  void values_changed() override { product_->values_changed(); }

private:
  Device device_;
  Index rows_;
  std::unique_ptr<Product> product_;
  double half_dt_;
};

class Builder {
public:
  Builder(const Device& device, const kgs::Options& options, const BaselinePlan& plan,
          std::vector<Trial>& trials)
      : device_(device),
        options_(options),
        plan_(plan),
        trials_(trials),
        laplacian_(narrow_laplacian(device, options)) {}

  /// sigma I + alpha B.
  Multiply<double> klein_gordon(const char* role, double sigma, double alpha) {
    const kgs::Coefficients& k = options_.coefficients;
    Csr<double> csr = shifted(sigma + alpha * k.m * k.m, -alpha * k.c * k.c, laplacian_);
    const auto configurations = peer_configurations<double>(csr);
    return multiply_by(prepare(role, std::move(csr), configurations, 0));
  }

  SchroedingerMatrix schroedinger() {
    if (plan_.complex_values) return *plan_.complex_values ? in_complex_values() : through_real_h();
    SchroedingerMatrix stored = in_complex_values();
    SchroedingerMatrix applied = through_real_h();
    return stored.seconds < applied.seconds ? std::move(stored) : std::move(applied);
  }

private:
  template <Scalar M, Scalar V>
  static Multiply<V> multiply_by(const std::shared_ptr<Prepared<M, V>>& matrix) {
    return [matrix](const V* x, V* y) { matrix->winner.product->multiply(x, y); };
  }

  template <Scalar M, Scalar V>
  std::shared_ptr<Prepared<M, V>> prepare(const char* role, Csr<M> csr,
                                          Configurations<M, V> configurations,
                                          double updates_per_product) {
    if (plan_.configuration) configurations = {configurations.at(*plan_.configuration)};
    const Vector<V> x(device_, csr.rows(), V{0.1});
    const Array<V> y(device_, csr.rows());
    const Audition<V> audition{.x = x.data(),
                               .y = y.data(),
                               .effort = plan_.trial_effort,
                               .updates_per_product = updates_per_product};
    const std::size_t first_trial = trials_.size();
    std::optional<Winner<M, V>> winner = audition.hold(csr, configurations, trials_);
    for (Trial& trial : std::span(trials_).subspan(first_trial)) {
      trial.configuration = fmt::format("{}: {}", role, trial.configuration);
    }
    if (!winner) throw Error(trials_.back().failure);
    return std::make_shared<Prepared<M, V>>(Prepared<M, V>{std::move(csr), std::move(*winner)});
  }

  SchroedingerMatrix in_complex_values() {
    SchroedingerMatrix matrix = assembled("S", Complex(1), Complex(0, -options_.dt / 2),
                                          peer_configurations<Complex, Complex>);
    matrix.name += ", complex values";
    return matrix;
  }

  SchroedingerMatrix through_real_h() {
    return assembled("H", 0.0, 1.0, [half_dt = options_.dt / 2](const Csr<double>& h) {
      auto configurations = peer_configurations<double, Complex>(h);
      for (auto& configuration : configurations) {
        configuration.prepare = [half_dt, inner = configuration.prepare](
                                    const Csr<double>& a, const Complex* x, Complex* y) {
          return std::make_unique<ShiftedProduct>(a, inner(a, x, y), half_dt);
        };
      }
      return configurations;
    });
  }

  /// Stores sigma I + alpha H, whose diagonal each step writes in place.
  template <Scalar M>
  SchroedingerMatrix assembled(const char* role, M sigma, M alpha, const auto& configurations_for) {
    const std::vector<kgs::Axis> axes = kgs::axes(options_);
    double laplacian_diagonal = 0;
    for (const kgs::Axis& axis : axes) laplacian_diagonal -= 2 / (axis.spacing * axis.spacing);
    // Roughly: a few, and one more for each unit of dt / h^2.
    const double products_per_step = 6 + options_.dt / (axes[0].spacing * axes[0].spacing);

    const kgs::Coefficients& k = options_.coefficients;
    Csr<M> csr = shifted(sigma, alpha * k.a, laplacian_);
    const auto configurations = configurations_for(csr);
    const auto matrix = prepare(role, std::move(csr), configurations, 1 / products_per_step);

    const ValueStorage<M> storage = matrix->winner.product->storage();
    const auto positions = std::make_shared<Array<int>>(device_, laplacian_.rows());
    for_each(device_, positions->size(),
             LocateDiagonal{laplacian_.row_offsets(), laplacian_.columns(), storage.slice_offsets,
                            storage.slice_height, positions->data()});

    const WriteDiagonal<Plain<M>> write{
        .phi = nullptr,
        .positions = positions->data(),
        .without_phi = plain(sigma + alpha * k.a * laplacian_diagonal),
        .per_phi = plain(alpha * k.g),
        .values = plain(storage.values)};
    const auto assemble = [matrix, positions, write](const double* phi) {
      WriteDiagonal<Plain<M>> with_phi = write;
      with_phi.phi = phi;
      for_each(positions->device(), positions->size(), with_phi);
      matrix->winner.product->values_changed();
    };
    return {matrix->winner.name, matrix->winner.seconds, assemble, multiply_by(matrix)};
  }

  Device device_;
  const kgs::Options& options_;
  const BaselinePlan& plan_;
  std::vector<Trial>& trials_;
  Csr<double> laplacian_;
};

}  // namespace

BaselineMatrices baseline_matrices(const Device& device, const kgs::Options& options,
                                   const BaselinePlan& plan, std::vector<Trial>& trials) {
  if (options.boundary != kgs::Boundary::periodic || options.order != 2) {
    throw InvalidArgument("the baseline takes periodic grids of order 2 only");
  }
  Builder builder(device, options, plan, trials);
  const double dt_squared = options.dt * options.dt;
  return {builder.klein_gordon("B", 0, 1), builder.klein_gordon("K(dt/2)", 1, dt_squared / 16),
          builder.klein_gordon("K(dt)", 1, dt_squared / 4), builder.schroedinger()};
}

}  // namespace slant::bench
