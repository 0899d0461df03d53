#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <span>

#include "io/npy.hpp"
#include "slant/kgs.hpp"

namespace slant::cli {

/// The files of the fields at one time. An empty path asks for no such file; the three arrays come
/// together or not at all.
struct FieldPaths {
  std::filesystem::path psi{};
  std::filesystem::path phi{};
  std::filesystem::path phi_t{};
  std::filesystem::path vti{};
  std::filesystem::path picture{};
};

/// Writes the fields at one time. No file appears until all are complete.
class FieldFiles {
public:
  /// Opens every file, and claims the disk space of the arrays.
  FieldFiles(const FieldPaths& paths, std::span<const Index> grid);

  /// `draw` fills the picture's file, if there is one.
  void write(kgs::Simulation& simulation, const std::function<void(io::OutputFile&)>& draw);

private:
  struct Arrays {
    Arrays(const FieldPaths& paths, std::span<const Index> grid)
        : psi(paths.psi, grid), phi(paths.phi, grid), phi_t(paths.phi_t, grid) {}

    io::NpyWriter<std::complex<double>> psi;
    io::NpyWriter<double> phi;
    io::NpyWriter<double> phi_t;
  };

  std::optional<Arrays> arrays_;
  std::optional<io::OutputFile> vti_;
  std::optional<io::OutputFile> picture_;
};

}  // namespace slant::cli
