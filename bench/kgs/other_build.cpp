#include "kgs/other_build.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <cstddef>
#include <filesystem>

#include "harness/array.hpp"
#include "harness/private_library.hpp"
#include "slant/slant.h"

namespace slant::bench {
namespace {

// The structs grow at their ends, and every build takes them at the size of their first version.
#define SLANT_BYTES_THROUGH(Struct, last) (offsetof(Struct, last) + sizeof(Struct::last))
constexpr std::size_t options_bytes = SLANT_BYTES_THROUGH(slant_kgs_options, expected_steps);
constexpr std::size_t report_bytes = SLANT_BYTES_THROUGH(slant_kgs_step_report, phi_residual);
constexpr std::size_t info_bytes = SLANT_BYTES_THROUGH(slant_kgs_info, dimensions);
#undef SLANT_BYTES_THROUGH

static_assert(SLANT_FORMAT_AUTO + static_cast<int>(Format::sell) == SLANT_FORMAT_SELL);

std::string_view name_of(slant_kgs_preconditioner kind) {
  static_assert(SLANT_KGS_PRECONDITIONER_AUTO + static_cast<int>(PreconditionerKind::fft) ==
                SLANT_KGS_PRECONDITIONER_FFT);
  return to_string(static_cast<PreconditionerKind>(kind - SLANT_KGS_PRECONDITIONER_AUTO));
}

std::string unless_ours(const std::string& path) {
  Dl_info ours{};
  dladdr(reinterpret_cast<void*>(&slant_version), &ours);
  std::error_code missing;
  if (!std::filesystem::equivalent(path, ours.dli_fname, missing)) return path;
  throw InvalidArgument(fmt::format(
      "'{}' is the library that slant-bench runs on; to see the noise, name a copy of it", path));
}

}  // namespace

struct OtherBuild::Functions {
  PrivateLibrary library;

#define SLANT_LOAD(name) \
  decltype(&slant_##name) const name = library.function<decltype(slant_##name)>("slant_" #name)
  SLANT_LOAD(last_error);
  SLANT_LOAD(device_create_cpu);
  SLANT_LOAD(device_create_cuda);
  SLANT_LOAD(device_destroy);
  SLANT_LOAD(kgs_options_init);
  SLANT_LOAD(kgs_create);
  SLANT_LOAD(kgs_destroy);
  SLANT_LOAD(kgs_step);
  SLANT_LOAD(kgs_get_info);
  SLANT_LOAD(kgs_get_fields);
#undef SLANT_LOAD

  void check(slant_status status) const {
    if (status != SLANT_OK) throw Error(last_error());
  }
};

class OtherBuild::Run final : public Stepper {
public:
  Run(std::shared_ptr<const Functions> functions, const Device& device, const kgs::Options& options)
      : c_(std::move(functions)),
        device_(device),
        simulation_(start(options), c_->kgs_destroy),
        psi_(device, info().points),
        phi_(device, psi_.size()),
        phi_t_(device, psi_.size()) {}

  StepCost step() override {
    slant_kgs_step_report report{};
    const double seconds = seconds_of(
        device_, [&] { c_->check(c_->kgs_step(simulation_.get(), &report, report_bytes)); });
    return {seconds,
            {report.psi_iterations, report.psi_residual},
            {report.phi_iterations, report.phi_residual}};
  }

  kgs::Snapshot snapshot() override {
    c_->check(c_->kgs_get_fields(simulation_.get(), psi_.size(), psi_.data(), phi_.data(),
                                 phi_t_.data(), SLANT_ON_DEVICE));
    return {info().time, psi_.view(), phi_.view(), phi_t_.view()};
  }

  std::string name() const override {
    const slant_kgs_info now = info();
    return fmt::format("{}; S: {}; K: {}", c_->library.path(), name_of(now.psi_preconditioner),
                       name_of(now.phi_preconditioner));
  }

private:
  /// On the same threads, or the same stream, as ours.
  slant_kgs* start(const kgs::Options& options) const {
    slant_kgs_options theirs{};
    c_->check(c_->kgs_options_init(&theirs, options_bytes));
    std::ranges::copy(options.grid, theirs.grid);
    theirs.order = options.order;
    theirs.dt = options.dt;
    theirs.tolerance = options.tolerance;
    theirs.preconditioner =
        SLANT_KGS_PRECONDITIONER_AUTO + static_cast<int>(options.preconditioner);
    theirs.format = SLANT_FORMAT_AUTO + static_cast<int>(options.format);
    theirs.expected_steps = options.expected_steps;

    slant_device* device = nullptr;
    c_->check(is_gpu(device_) ? c_->device_create_cuda(device_.location().index, device_.stream(),
                                                       nullptr, &device)
                              : c_->device_create_cpu(device_.threads(), nullptr, &device));
    slant_kgs* simulation = nullptr;
    const slant_status status = c_->kgs_create(device, &theirs, nullptr, &simulation);
    c_->device_destroy(device);  // The simulation keeps what it needs.
    c_->check(status);
    return simulation;
  }

  slant_kgs_info info() const {
    slant_kgs_info found{};
    c_->check(c_->kgs_get_info(simulation_.get(), &found, info_bytes));
    return found;
  }

  std::shared_ptr<const Functions> c_;
  Device device_;
  std::unique_ptr<slant_kgs, decltype(&slant_kgs_destroy)> simulation_;
  Array<Complex> psi_;
  Array<double> phi_;
  Array<double> phi_t_;
};

OtherBuild::OtherBuild(const std::string& path)
    : functions_(std::make_shared<Functions>(Functions{PrivateLibrary(unless_ours(path))})) {}

std::unique_ptr<Stepper> OtherBuild::make_stepper(const Device& device,
                                                  const kgs::Options& options) const {
  return std::make_unique<Run>(functions_, device, options);
}

}  // namespace slant::bench
