#include "solve/baseline.hpp"

#include <fmt/core.h>

#include <map>

#include "harness/caching_pool.hpp"
#include "harness/twin_device.hpp"
#include "slant/tgmres.hpp"
#include "solve/baseline_krylov.hpp"
#include "solve/baseline_multigrid.hpp"

namespace slant::bench {
namespace {

class VendorContender final : public Contender {
public:
  VendorContender(const Device& device, const LinearSystem& system)
      : device_(is_gpu(device) ? twin_of(device, std::make_shared<CachingPool>(device)) : device),
        system_(system),
        blas_(peer_blas(device)),
        a_(device_, system.a),
        b_(device_, system.a.rows()),
        x_(device_, system.a.rows()),
        krylov_(device_, *blas_, x_.size(), peer_tolerance) {
    const bool definite = system.a.symmetric;
    if (!definite) gmres_ = std::make_unique<BaselineGmres<double>>(device_, *blas_, x_.size());
    for (const bool w_cycle : {false, true}) {
      ways_.push_back({definite ? Method::cg : Method::bicgstab, w_cycle});
      if (!definite) ways_.push_back({Method::gmres, w_cycle});
    }
    for (int k = 0; k < std::min(most_past, system.steps - 1); ++k) {
      past_.emplace_back(device_, x_.size());
    }
  }

  std::vector<std::string> configurations() const override {
    std::vector<std::string> names;
    names.reserve(ways_.size());
    for (const Way& way : ways_) {
      names.push_back(fmt::format("{}; {}, smoothed aggregation, {}-cycle", peer_name(device_),
                                  to_string(way.method), way.w_cycle ? 'W' : 'V'));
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

    cost.solve = wall_seconds_of(device_, [&] {
      if (step > 0) extrapolate(std::min(step, most_past));
      cost.iterations = iterate(ways_.at(configuration), multigrid);
    });
    return cost;
  }

  Array<double> solution() const override { return download(device_, x_.data(), x_.size()); }

private:
  static constexpr int most_past = 8;
  static constexpr int refresh_every = 5;

  struct Way {
    Method method;
    bool w_cycle;
  };

  int iterate(const Way& way, BaselineMultigrid& multigrid) {
    const Multiply<double> a = [&](const double* x, double* y) { a_.multiply(x, y); };
    const Multiply<double> cycle = [&](const double* r, double* z) {
      multigrid.apply(way.w_cycle, r, z);
    };
    if (way.method == Method::cg) return krylov_.cg(a, cycle, b_.data(), x_.data());
    if (way.method == Method::bicgstab) return krylov_.bicgstab(a, cycle, b_.data(), x_.data());
    return gmres_->solve(a, b_.data(), x_.data(), peer_tolerance, most_peer_iterations, cycle)
        .iterations;
  }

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
  BaselineKrylov krylov_;
  std::unique_ptr<BaselineGmres<double>> gmres_;
  std::vector<Way> ways_;
  std::vector<Vector<double>> past_;  // The newest first.
  std::map<int, BaselineMultigrid> hierarchies_;
};

}  // namespace

std::unique_ptr<Contender> make_vendor_contender(const Device& device, const LinearSystem& system) {
  return std::make_unique<VendorContender>(device, system);
}

}  // namespace slant::bench
