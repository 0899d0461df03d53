#include "solve/baseline.hpp"

#include <fmt/core.h>

#include <map>

#include "harness/caching_pool.hpp"
#include "harness/twin_device.hpp"
#include "kgs/baseline_gmres.hpp"
#include "solve/baseline_multigrid.hpp"

namespace slant::bench {
namespace {

class BaselineCg {
public:
  BaselineCg(const Device& device, Blas& blas, Index size)
      : blas_(blas),
        size_(narrow(size)),
        residual_(device, size),
        direction_(device, size),
        scratch_(device, size) {}

  /// The iterations until the recurrence's residual is at most `tolerance` |b|, or until the limit.
  int solve(const Multiply<double>& a, const double* b, double* x, double tolerance,
            int max_iterations, const Multiply<double>& preconditioner) {
    double* excess = residual_.data();  // Ax - b, which saves a pass.
    double* p = direction_.data();
    double* q = scratch_.data();
    const double target = tolerance * tolerance * blas_.dot(size_, b, b);
    a(x, excess);
    blas_.axpy(size_, -1, b, excess);
    double last_rho = 0;
    int iterations = 0;
    for (; iterations < max_iterations && blas_.dot(size_, excess, excess) > target; ++iterations) {
      preconditioner(excess, q);
      const double rho = blas_.dot(size_, excess, q);
      if (iterations > 0) blas_.axpy(size_, rho / last_rho, p, q);
      std::swap(p, q);
      a(p, q);
      const double length = rho / blas_.dot(size_, p, q);
      blas_.axpy(size_, -length, p, x);
      blas_.axpy(size_, -length, q, excess);
      last_rho = rho;
    }
    return iterations;
  }

private:
  Blas& blas_;
  int size_;
  Vector<double> residual_;
  Vector<double> direction_;
  Vector<double> scratch_;
};

class VendorContender final : public Contender {
public:
  VendorContender(const Device& device, const LinearSystem& system)
      : device_(is_gpu(device) ? twin_of(device, std::make_shared<CachingPool>(device)) : device),
        system_(system),
        blas_(peer_blas(device)),
        a_(device_, system.a),
        b_(device_, system.a.rows()),
        x_(device_, system.a.rows()) {
    if (system.a.symmetric) {
      cg_.emplace(device_, *blas_, x_.size());
    } else {
      gmres_.emplace(device_, *blas_, x_.size());
    }
    for (int k = 0; k < std::min(most_past, system.steps - 1); ++k) {
      past_.emplace_back(device_, x_.size());
    }
  }

  std::vector<std::string> configurations() const override {
    std::vector<std::string> names;
    for (const char* cycle : {"V", "W"}) {
      names.push_back(fmt::format("{}; {}, smoothed aggregation, {}-cycle", peer_name(device_),
                                  cg_ ? "CG" : "GMRES", cycle));
    }
    return names;
  }

  SolveCost solve(std::size_t configuration, int step) override {
    SolveCost cost{.assembly = upload_seconds(step == 0)};
    if (system_.drift) a_.set_values(system_.a.values);
    copy<double>(device_, system_.b, b_.view());
    if (step == 0) fill<double>(device_, x_.view(), 0);

    // A hierarchy is made once, at its best times, and serves every run.
    const int made_at = step - step % refresh_every;
    BaselineMultigrid& multigrid =
        hierarchies_.try_emplace(made_at, device_, system_, made_at > 0).first->second;
    if (step == made_at) cost.setup = multigrid.setup_seconds();

    const Multiply<double> a = [&](const double* x, double* y) { a_.multiply(x, y); };
    const Multiply<double> cycle = [&](const double* r, double* z) {
      multigrid.apply(configuration == 1, r, z);
    };
    // Leaves room for rounding between the recurrence's residual and the true one.
    const double tolerance = 0.99 * solve_tolerance;
    cost.solve = wall_seconds_of(device_, [&] {
      if (step > 0) extrapolate(std::min(step, most_past));
      if (cg_) {
        cost.iterations =
            cg_->solve(a, b_.data(), x_.data(), tolerance, most_peer_iterations, cycle);
      } else if (gmres_) {
        cost.iterations =
            gmres_->solve(a, b_.data(), x_.data(), tolerance, most_peer_iterations, cycle)
                .iterations;
      }
    });
    return cost;
  }

  Array<double> solution() const override { return download(device_, x_.data(), x_.size()); }

private:
  static constexpr int most_past = 8;
  static constexpr int refresh_every = 5;

  /// Of the arrays that must reach a GPU. The CPU's libraries read them where they are.
  double upload_seconds(bool with_pattern) const {
    if (!is_gpu(device_)) return 0;
    return wall_seconds_of(device_, [&] {
      copy_to(device_, system_.a.values);
      if (with_pattern) copy_to(device_, *system_.a.pattern);
    });
  }

  /// Turns x, the last solution, into the polynomial through the last `count`.
  void extrapolate(int count) {
    std::rotate(past_.begin(), past_.end() - 1, past_.end());
    copy<double>(device_, x_.view(), past_.front().view());
    double weight = count;  // Binomials, with alternate signs.
    blas_->scale(narrow(x_.size()), weight, x_.data());
    for (int k = 1; k < count; ++k) {
      weight = weight * (k - count) / (k + 1);
      blas_->axpy(narrow(x_.size()), weight, past_[k].data(), x_.data());
    }
  }

  Device device_;
  const LinearSystem& system_;
  std::unique_ptr<Blas> blas_;
  VendorMatrix<double> a_;
  Vector<double> b_;
  Vector<double> x_;
  std::vector<Vector<double>> past_;  // The newest first.
  std::optional<BaselineCg> cg_;
  std::optional<BaselineGmres<double>> gmres_;
  std::map<int, BaselineMultigrid> hierarchies_;
};

}  // namespace

std::unique_ptr<Contender> make_vendor_contender(const Device& device, const LinearSystem& system) {
  return std::make_unique<VendorContender>(device, system);
}

}  // namespace slant::bench
