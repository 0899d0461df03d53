// One SpMV case: verifies slant and the peer, then times them and the copies in turn.
#pragma once

#include <algorithm>

#include "harness/memory_system.hpp"
#include "peers/audition.hpp"
#include "spmv/matrices.hpp"
#include "spmv/reference.hpp"

namespace slant::bench {

struct SpmvPlan {
  Format format = Format::automatic;
  Effort trial_effort{};
  Effort effort{};
  std::size_t copy_traffic = 0;
};

template <Scalar M, Scalar V>
class SpmvComparison {
public:
  /// `host` and `row` must outlive this.
  SpmvComparison(const Device& device, const Csr<M>& host, const SpmvPlan& plan, Row& row)
      : device_(device),
        host_(host),
        plan_(plan),
        row_(row),
        uploaded_(is_gpu(device) ? std::optional(upload(device, host)) : std::nullopt),
        host_x_(random_array<V>(host.rows(), vector_seed)),
        host_y_(host.device(), host.rows()),
        x_(upload(device, host_x_.data(), host.rows())),
        y_(device, host.rows()) {}

  /// The matrix where the device can read it. slant and the peer both start from these arrays.
  const Csr<M>& csr() const { return uploaded_ ? *uploaded_ : host_; }

  /// Lets configurations compete to be the peer. `a` is `csr()`, or its equal in another type,
  /// and must outlive `finish`.
  template <Scalar P>
  void enter(const Csr<P>& a, const Configurations<P, V>& configurations) {
    const Audition<V> audition{x_.data(), y_.data(), plan_.trial_effort,
                               [this](const Work& multiply) { return gives_product(multiply); }};
    auto winner = audition.hold(a, configurations, row_.peer_trials);
    if (!winner || (peer_ && peer_->seconds <= winner->seconds)) return;
    const std::shared_ptr<Product<P, V>> product = std::move(winner->product);
    peer_ = Peer{winner->name, winner->seconds, winner->setup_seconds,
                 [this, product] { product->multiply(x_.data(), y_.data()); }};
  }

  /// Measures, and fills in the row. The winner's name is added to `row.peer`.
  void finish() {
    double setup_seconds = 0;
    const Matrix<M> a = timed_setup(device_, setup_seconds, [&] {
      return Matrix<M>(device_, csr().view(), {.format = plan_.format});
    });
    const auto bytes = static_cast<double>(a.template product_bytes<V>());
    row_.details = {{"rows", a.rows()},
                    {"nnz", a.nnz()},
                    {"format", std::string(to_string(a.format()))},
                    {"bytes_per_row", bytes / static_cast<double>(a.rows())}};

    const Work multiply = [&] { a.multiply(VectorView<const V>(x_.view()), y_.view()); };
    if (!gives_product(multiply)) return row_.fail("slant's product is wrong");
    row_.verified = true;
    if (peer_) {
      row_.peer = row_.peer.value_or("") + " " + peer_->name;
    } else if (!row_.peer_trials.empty()) {
      row_.fail("the peer failed in every configuration: " + row_.peer_trials.front().failure);
    }
    time(multiply, bytes, setup_seconds);
  }

private:
  static constexpr std::uint64_t vector_seed = 3;

  struct Peer {
    std::string name;
    double seconds;
    double setup_seconds;
    Work multiply;
  };

  bool gives_product(const Work& multiply) {
    // Not NaN: a peer may compute 0 * y.
    fill<V>(device_, y_.view(), V{RealOf<V>(1e30)});
    multiply();
    copy<V>(device_, y_.view(), host_y_.view());
    return is_product(host_, host_x_.data(), host_y_.data());
  }

  void time(const Work& multiply, double bytes, double setup_seconds) {
    CopyProbe probe(device_, plan_.copy_traffic);
    std::vector<Work> contenders = probe.methods();
    const auto copies = std::ssize(contenders);
    contenders.push_back(multiply);
    if (peer_) contenders.push_back(peer_->multiply);
    const std::vector<Timing> timings = time_in_turn(device_, contenders, plan_.effort);
    if (!times_are_real(device_)) return;

    const auto ours = timings.begin() + copies;
    const double bandwidth =
        probe.traffic() /
        std::ranges::min_element(timings.begin(), ours, {}, &Timing::median)->median;
    row_.timing = *ours;
    row_.bandwidth_share = bytes / ours->median / bandwidth;
    row_.details.push_back({"copy_gb_per_second", 1e-9 * bandwidth});
    row_.details.push_back({"setup_products", setup_seconds / ours->median});
    if (!peer_) return;
    row_.peer_timing = timings.back();
    row_.details.push_back({"peer_setup_products", peer_->setup_seconds / timings.back().median});
  }

  Device device_;
  const Csr<M>& host_;
  SpmvPlan plan_;
  Row& row_;
  std::optional<Csr<M>> uploaded_;
  Array<V> host_x_;
  Array<V> host_y_;
  Array<V> x_;
  Array<V> y_;
  std::optional<Peer> peer_;
};

}  // namespace slant::bench
