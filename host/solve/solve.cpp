#include "slant/solve.hpp"

#include "core/checks.hpp"

namespace slant {

std::string_view to_string(StopReason reason) {
  switch (reason) {
    case StopReason::converged:
      return "converged";
    case StopReason::iteration_limit:
      return "iteration_limit";
    case StopReason::stagnated:
      return "stagnated";
    case StopReason::not_finite:
      return "not_finite";
    case StopReason::cancelled:
      return "cancelled";
  }
  throw InvalidArgument(fmt::format("{} is no StopReason", static_cast<int>(reason)));
}

Workspace::Workspace(const Device& device) : buffer_(std::make_shared<Buffer>(device)) {}

void Workspace::reserve(std::size_t bytes) {
  // The old block goes last, so that a failure leaves the solvers that share it usable.
  if (bytes > buffer_->bytes()) *buffer_ = Buffer(buffer_->device(), bytes);
}

}  // namespace slant
