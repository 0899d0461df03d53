#pragma once

#include <filesystem>
#include <span>

#include "io/csv.hpp"
#include "io/npy.hpp"
#include "slant/kgs.hpp"

namespace slant::cli {

/// The files of `slant kgs --out`. None appears before `finish`.
class KgsOutput {
public:
  /// Opens every file and claims the fields' disk space, so that no run is lost at its end.
  KgsOutput(const std::filesystem::path& directory, std::span<const Index> grid);

  void record_step(const kgs::Simulation& simulation, const kgs::Invariants& invariants,
                   const kgs::StepReport& solves);

  /// Writes the present fields and their picture, and gives all the files their names.
  void finish(kgs::Simulation& simulation);

  std::filesystem::path picture_path() const { return directory_ / "fields.png"; }

private:
  std::filesystem::path directory_;
  io::NpyWriter<std::complex<double>> psi_;
  io::NpyWriter<double> phi_;
  io::NpyWriter<double> phi_t_;
  io::CsvWriter diagnostics_;
  io::OutputFile picture_;
};

}  // namespace slant::cli
