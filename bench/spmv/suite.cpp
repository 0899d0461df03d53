#include "spmv/suite.hpp"

#include "kgs/laplacian.hpp"
#include "spmv/comparison.hpp"

namespace slant::bench {
namespace {

constexpr std::size_t mebibyte = std::size_t{1} << 20U;
constexpr Index smoke_rows = 1300;

enum class Fit { in_memory, in_cache };

/// The bytes that one of slant's products should move. A peer's moves more.
std::size_t target_traffic(const Device& device, Fit fit) {
  const std::size_t cache = cache_bytes(device);
  if (fit == Fit::in_cache) return std::max(cache / 4, mebibyte / 4);
  // The GPU's floor keeps a product a hundred times as long as its launch.
  return std::max(8 * cache, (is_gpu(device) ? 640 : 256) * mebibyte);
}

Index rows_for(const Device& device, const Settings& settings, Fit fit, std::size_t row_bytes) {
  return settings.smoke ? smoke_rows : static_cast<Index>(target_traffic(device, fit) / row_bytes);
}

SpmvPlan plan_for(const Device& device, const Settings& settings) {
  if (settings.smoke) return {.format = settings.format, .copy_traffic = mebibyte / 32};
  const double sample_seconds = is_gpu(device) ? 0.004 : 0.02;
  return {.format = settings.format,
          .trial_effort = {5, sample_seconds},
          .effort = {settings.quick ? 11 : 21, sample_seconds},
          .copy_traffic = 2 * target_traffic(device, Fit::in_memory)};
}

template <Scalar M, Scalar V>
void compare(const Device& device, const Settings& settings, const Csr<M>& host, Row& row) {
  std::optional<Csr<V>> complex_values;
  SpmvComparison<M, V> comparison(device, host, plan_for(device, settings), row);
  if (settings.peers && !has_peer(device)) row.note = missing_peer_note;
  if (settings.peers && has_peer(device)) {
    row.peer = peer_name(device);
    try {
      comparison.enter(comparison.csr(), peer_configurations<M, V>(comparison.csr()));
      if constexpr (!std::same_as<M, V>) {
        const Csr<V>& a = complex_values.emplace(shifted(V{0}, V{1}, comparison.csr()));
        auto configurations = peer_configurations<V, V>(a);
        for (auto& configuration : configurations) configuration.name += ", complex values";
        comparison.enter(a, configurations);
      }
    } catch (const std::exception& error) {
      row.peer_trials.push_back({.configuration = "set-up", .failure = error.what()});
    }
  }
  comparison.finish();
}

template <Scalar T>
auto random_case(Shape shape, Fit fit = Fit::in_memory) {
  return [=](const Device& device, const Settings& settings, Row& row) {
    const std::size_t row_bytes = static_cast<std::size_t>(row_length(shape) + 2) * sizeof(T);
    const Index rows = rows_for(device, settings, fit, row_bytes);
    row.in_cache = fit == Fit::in_cache;
    compare<T, T>(device, settings, random_matrix<T>(shape, rows), row);
  };
}

auto kgs_case(int dimensions) {
  return [=](const Device& device, const Settings& settings, Row& row) {
    constexpr std::size_t row_bytes = sizeof(double) + 2 * sizeof(Complex);
    const Index rows = rows_for(device, settings, Fit::in_memory, row_bytes);
    compare<double, Complex>(device, settings, kgs_operator(dimensions, rows), row);
  };
}

}  // namespace

Suite spmv_suite() {
  return {
      .name = "spmv",
      .cases = {{"stencil5", true, random_case<double>(Shape::stencil5)},
                {"stencil7", true, random_case<double>(Shape::stencil7)},
                {"stencil27", true, random_case<double>(Shape::stencil27)},
                {"far-offsets", true, random_case<double>(Shape::far_offsets)},
                {"long-gaps", true, random_case<double>(Shape::long_gaps)},
                {"kgs-2d", true, kgs_case(2)},
                {"kgs-3d", true, kgs_case(3)},
                {"stencil7-float", false, random_case<float>(Shape::stencil7)},
                {"stencil7-cfloat", false, random_case<std::complex<float>>(Shape::stencil7)},
                {"stencil7-cdouble", false, random_case<Complex>(Shape::stencil7)},
                {"stencil7-in-cache", false, random_case<double>(Shape::stencil7, Fit::in_cache)}},
      .columns = {{"copy GB/s", "copy_gb_per_second"},
                  {"format", "format"},
                  {"B/row", "bytes_per_row"},
                  {"set-up", "setup_products"},
                  {"peer's", "peer_setup_products"}}};
}

}  // namespace slant::bench
