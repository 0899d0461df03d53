#include "cli/kgs/pictures.hpp"

#include <fmt/core.h>

#include <cstring>
#include <system_error>

#include "cli/kgs/shown_fields.hpp"
#include "cli/notice.hpp"
#include "cli/progress_bar.hpp"
#include "io/figure.hpp"
#include "io/npy_reader.hpp"
#include "io/png.hpp"
#include "io/png_note.hpp"
#include "slant/error.hpp"

namespace slant::cli {
namespace {

/// Starts a frame's note, and the packed slice follows.
struct FrameHeading {
  static constexpr std::int64_t own_version = 1;

  std::int64_t version = own_version;
  io::Extent extent{};
  io::Extent scale{};
};

std::optional<FrameHeading> heading_of(const std::string& note) {
  FrameHeading heading;
  if (note.size() < sizeof heading) return {};
  std::memcpy(&heading, note.data(), sizeof heading);
  if (heading.version != FrameHeading::own_version) return {};
  return heading;
}

std::filesystem::path frame_file(const RunDirectory& directory, Index step, const char* ending) {
  return directory / (run_file::frame_stem(step) + ending);
}

io::Slice present_slice(kgs::Simulation& simulation) {
  return ShownFields(simulation, io::most_cells(simulation.options().grid.size())).slice();
}

template <Scalar T>
std::vector<T> read_frame_array(const std::filesystem::path& path, std::span<const Index> grid) {
  io::NpyReader reader(path);
  reader.require_shape(grid);
  return reader.read<T>();
}

bool may_replace(const std::filesystem::path& path) try {
  io::require_replaceable(path);
  return true;
} catch (const std::system_error&) {
  return false;
}

}  // namespace

Pictures::Pictures(const RunDirectory& directory) : directory_(directory) {
  for (const Index step : directory.frame_steps(".png")) {
    Frame& frame = frames_[step];
    if (const auto heading = heading_of(io::read_png_note(frame_file(directory, step, ".png")))) {
      frame = {heading->extent, heading->scale};
      extent_.include(frame.extent);
    }
  }
}

void Pictures::draw_frame(io::OutputFile& file, kgs::Simulation& simulation) {
  const io::Slice slice = present_slice(simulation);
  extent_.include(slice.extent());
  draw(file, simulation.options(), simulation.steps(), slice);
}

void Pictures::draw_final(io::OutputFile& file, kgs::Simulation& simulation) const {
  const io::Slice slice = present_slice(simulation);
  const std::vector<kgs::Axis> axes = kgs::axes(simulation.options());
  io::Extent extent = extent_;
  extent.include(slice.extent());
  io::write_png(
      file, io::draw_fields(slice, axes, simulation.time(), io::scale_for(extent, axes.size())));
}

void Pictures::level(const kgs::Simulation& simulation) {
  // A frame may have gone, or been written again with other values.
  std::erase_if(frames_, [&](const auto& frame) {
    return !exists(frame_file(directory_, frame.first, ".png"));
  });
  extent_ = {};
  for (auto& [step, frame] : frames_) {
    if (!frame.scale) {
      if (const auto slice = slice_of_frame(simulation, step)) frame.extent = slice->extent();
    }
    extent_.include(frame.extent);
  }

  const io::Extent scale = io::scale_for(extent_, simulation.options().grid.size());
  ProgressBar progress("one scale for all frames", std::ssize(frames_));
  Index done = 0;
  Index left = 0;
  for (const auto& [step, frame] : frames_) {
    progress.update(done++);
    if (frame.scale == scale) continue;
    const std::filesystem::path path = frame_file(directory_, step, ".png");
    const std::optional<io::Slice> slice = slice_of_frame(simulation, step);
    if (!slice || !may_replace(path)) {
      ++left;
      continue;
    }
    io::OutputFile file(path);
    draw(file, simulation.options(), step, *slice);
    file.commit();
  }
  if (left == 0) return;
  print_notice(fmt::format(
      "warning: {} of the pictures in {} stay on scales of their own: they are read-only, or have "
      "neither their values in them nor .npy files beside them",
      left, (directory_ / run_file::frames).string()));
}

std::optional<io::Slice> Pictures::slice_of_frame(const kgs::Simulation& simulation,
                                                  Index step) const try {
  const std::string note = io::read_png_note(frame_file(directory_, step, ".png"));
  if (heading_of(note)) return io::Slice::unpacked(note.substr(sizeof(FrameHeading)));
  const std::vector<Index>& grid = simulation.options().grid;
  const kgs::Fields fields{
      read_frame_array<std::complex<double>>(frame_file(directory_, step, "_psi.npy"), grid),
      read_frame_array<double>(frame_file(directory_, step, "_phi.npy"), grid)};
  return ShownFields(simulation, io::most_cells(grid.size()), fields).slice();
} catch (const Error&) {  // An old frame that cannot be read must not cost the run its end.
  return {};
}

void Pictures::draw(io::OutputFile& file, const kgs::Options& options, Index step,
                    const io::Slice& slice) {
  const FrameHeading heading{.extent = slice.extent(),
                             .scale = io::scale_for(extent_, options.grid.size())};
  const double time = static_cast<double>(step) * options.dt;
  io::write_png(
      file, io::draw_fields(slice, kgs::axes(options), time, heading.scale),
      std::string(reinterpret_cast<const char*>(&heading), sizeof heading) + slice.packed());
  frames_[step] = {heading.extent, heading.scale};
}

}  // namespace slant::cli
