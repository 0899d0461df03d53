#include "cli/kgs/frames.hpp"

#include <vector>

#include "cli/kgs/field_files.hpp"
#include "io/vtk.hpp"

namespace slant::cli {

FrameWriter::FrameWriter(const RunDirectory& directory, const Settings& settings,
                         Pictures& pictures)
    : directory_(directory),
      pictures_(pictures),
      schedule_(settings),
      formats_(settings.output_formats),
      dt_(settings.options.dt),
      series_(directory.frame_steps(".vti")),
      unlisted_(std::ssize(series_)) {}

void FrameWriter::withdraw_end(Index step) {
  if (schedule_.includes(step)) return;
  unlisted_ += static_cast<Index>(series_.erase(step));
  write_series();
  directory_.remove_frame(step);
}

void FrameWriter::write_if_due(kgs::Simulation& simulation) {
  if (!schedule_.includes(simulation.steps())) return;
  create_directory(directory_ / run_file::frames);
  const std::string stem = directory_ / run_file::frame_stem(simulation.steps());
  FieldPaths paths;
  if (formats_.npy) paths = {stem + "_psi.npy", stem + "_phi.npy", stem + "_phi_t.npy"};
  if (formats_.vtk) paths.vti = stem + ".vti";
  if (formats_.png) paths.picture = stem + ".png";
  FieldFiles(paths, simulation.options().grid).write(simulation, [&](io::OutputFile& file) {
    pictures_.draw_frame(file, simulation);
  });
  if (!formats_.vtk || !series_.insert(simulation.steps()).second) return;

  // Rewriting the series for every frame would take time quadratic in their number.
  constexpr Index lag_share = 256;
  if (++unlisted_ > std::ssize(series_) / lag_share) write_series();
}

void FrameWriter::write_series() {
  if (unlisted_ == 0) return;
  std::vector<io::VtkFrame> frames;
  frames.reserve(series_.size());
  for (const Index step : series_) {
    frames.push_back({static_cast<double>(step) * dt_, run_file::frame_stem(step) + ".vti"});
  }
  io::OutputFile file(directory_ / run_file::series);
  io::write_pvd(file, frames);
  file.commit();
  unlisted_ = 0;
}

}  // namespace slant::cli
