#include "cli/kgs_output.hpp"

#include <algorithm>
#include <array>
#include <system_error>
#include <vector>

#include "cli/interruption.hpp"
#include "io/figure.hpp"
#include "io/png.hpp"

namespace slant::cli {
namespace {

/// Enough to hide a transfer's latency, and nothing beside the fields.
constexpr Index chunk_elements = Index{1} << 14;

std::filesystem::path created(const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw std::system_error(error, "cannot create the directory " + directory.string());
  return directory;
}

/// Appends the field to each sink, a chunk at a time.
template <Scalar T>
void stream_field(const Device& device, VectorView<const T> field, auto&... sinks) {
  std::vector<T> buffer(std::min(chunk_elements, field.size()));
  for (Index first = 0; first < field.size(); first += chunk_elements) {
    throw_if_interrupted();
    const Index count = std::min(chunk_elements, field.size() - first);
    const std::span<T> chunk = std::span(buffer).first(count);
    copy<T>(device, field.subview(first, count), chunk);
    (sinks.append(std::span<const T>(chunk)), ...);
  }
}

double box_aspect(const kgs::Options& options) {
  const std::vector<kgs::Axis> axes = kgs::axes(options);
  const auto length = [](const kgs::Axis& axis) {
    return static_cast<double>(axis.points) * axis.spacing;
  };
  return length(axes[0]) / length(axes[1]);
}

}  // namespace

KgsOutput::KgsOutput(const std::filesystem::path& directory, std::span<const Index> grid)
    : directory_(created(directory)),
      psi_(directory / "psi.npy", grid),
      phi_(directory / "phi.npy", grid),
      phi_t_(directory / "phi_t.npy", grid),
      diagnostics_(directory / "diagnostics.csv",
                   {"step", "time", "mass", "energy", "iterations_psi", "iterations_phi",
                    "residual_psi", "residual_phi"}),
      picture_(picture_path()) {}

void KgsOutput::record_step(const kgs::Simulation& simulation, const kgs::Invariants& invariants,
                            const kgs::StepReport& solves) {
  diagnostics_.append(simulation.steps(), simulation.time(), invariants.mass, invariants.energy,
                      solves.psi.iterations, solves.phi.iterations, solves.psi.relative_residual,
                      solves.phi.relative_residual);
}

void KgsOutput::finish(kgs::Simulation& simulation) {
  const kgs::Options& options = simulation.options();
  const kgs::Snapshot fields = simulation.snapshot();
  io::MidPlane psi_plane(options.grid, io::panel_pixels);
  io::MidPlane phi_plane(options.grid, io::panel_pixels);
  stream_field(simulation.device(), fields.psi, psi_, psi_plane);
  stream_field(simulation.device(), fields.phi, phi_, phi_plane);
  stream_field(simulation.device(), fields.phi_t, phi_t_);

  const std::array panels{io::Panel{U"|ψ|", psi_plane, io::ColourMap::sequential},
                          io::Panel{U"φ", phi_plane, io::ColourMap::diverging}};
  io::write_png(picture_, io::draw_figure(panels, box_aspect(options)));

  io::commit_together(psi_, phi_, phi_t_, diagnostics_, picture_);
}

}  // namespace slant::cli
