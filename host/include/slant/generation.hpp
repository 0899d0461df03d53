#pragma once

#include <string>

namespace slant {

/// When a diagonal format on a GPU gets kernels compiled for its pattern. They give the same bits
/// as the precompiled kernels, which serve wherever compiling or loading fails.
enum class Generation {
  automatic,  ///< Where the expected products repay it, and a short trial shows it no slower.
  never,
  always,
};

/// Which kernel runs a matrix's products.
struct KernelReport {
  bool generated = false;
  std::string reason{};  ///< Where a generated kernel came from, or why there is none. For people.
};

}  // namespace slant
