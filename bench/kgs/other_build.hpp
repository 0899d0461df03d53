#pragma once

#include <memory>

#include "kgs/stepper.hpp"

namespace slant::bench {

/// Another build of libslant in this process, driven through its C interface.
class OtherBuild {
public:
  /// Throws `InvalidArgument` for a file that is no libslant, or whose calls would run ours.
  explicit OtherBuild(const std::string& path);

  /// Its default problem, with this grid, order, dt, tolerance, preconditioner, format and expected
  /// steps.
  std::unique_ptr<Stepper> make_stepper(const Device& device, const kgs::Options& options) const;

private:
  struct Functions;
  class Run;

  std::shared_ptr<const Functions> functions_;
};

}  // namespace slant::bench
