// The C++ side of python_overhead.py, which loads it: the same code's time differs between
// processes by as much as is being measured.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <limits>
#include <string_view>

#include "slant/error.hpp"
#include "slant/matrix.hpp"
#include "slant/matrix_market.hpp"
#include "slant/tgmres.hpp"

namespace {

template <class Work>
double least_seconds(long samples, long calls, const Work& work) {
  double least = std::numeric_limits<double>::infinity();
  for (long sample = 0; sample < samples; ++sample) {
    const auto start = std::chrono::steady_clock::now();
    for (long call = 0; call < calls; ++call) work();
    const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
    least = std::min(least, taken.count() / static_cast<double>(calls));
  }
  return least;
}

double time_call(std::string_view name, const char* path, long samples, long calls) {
  const slant::Device cpu = slant::Device::cpu({.threads = 1});
  const slant::Matrix<double> a(cpu, slant::read_matrix_market<double>(path),
                                {.format = slant::Format::csr});
  const slant::Vector<double> b(cpu, a.rows(), 1.0);
  const slant::Vector<double> zero(cpu, a.rows());
  slant::Vector<double> y(cpu, a.rows());
  if (name == "product") return least_seconds(samples, calls, [&] { a.multiply(b, y); });
  if (name == "gmres") {
    return least_seconds(samples, calls, [&] {
      slant::Vector<double> x(cpu, a.rows());
      (void)slant::Gmres<double>(a, {.restart = 20, .tolerance = 1e-5}).solve(b, x);
    });
  }
  if (name != "tgmres") throw slant::InvalidArgument("the call must be product, gmres or tgmres");
  slant::TGmres<double> solver(a, {.tolerance = 1e-5, .history = 0});
  return least_seconds(samples, calls, [&] { (void)solver.advance(b, zero); });
}

}  // namespace

/// The least seconds that a call takes on one thread, or NaN after an error.
extern "C" [[gnu::visibility("default")]] double slant_time_call(const char* name, const char* path,
                                                                 long samples, long calls) try {
  return time_call(name, path, samples, calls);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return std::numeric_limits<double>::quiet_NaN();
}
