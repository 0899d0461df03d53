#include "cli/kgs/field_files.hpp"

#include "cli/kgs/shown_fields.hpp"
#include "io/vtk.hpp"

namespace slant::cli {
namespace {

template <Scalar T>
io::FieldSource<T> source_of(const Device& device, VectorView<const T> field) {
  return [&device, field](Index first, std::span<T> values) {
    copy<T>(device, field.subview(first, std::ssize(values)), values);
  };
}

template <Scalar T>
void stream_field(const Device& device, VectorView<const T> field, io::NpyWriter<T>& array) {
  for_each_chunk(device, field, [&](std::span<const T> chunk) { array.append(chunk); });
}

}  // namespace

FieldFiles::FieldFiles(const FieldPaths& paths, std::span<const Index> grid) {
  if (!paths.psi.empty()) arrays_.emplace(paths, grid);
  if (!paths.vti.empty()) vti_.emplace(paths.vti);
  if (!paths.picture.empty()) picture_.emplace(paths.picture);
}

void FieldFiles::write(kgs::Simulation& simulation,
                       const std::function<void(io::OutputFile&)>& draw) {
  const Device& device = simulation.device();
  const kgs::Snapshot fields = simulation.snapshot();
  if (arrays_) {
    stream_field(device, fields.psi, arrays_->psi);
    stream_field(device, fields.phi, arrays_->phi);
    stream_field(device, fields.phi_t, arrays_->phi_t);
  }
  if (vti_) {
    io::write_vti(*vti_, kgs::axes(simulation.options()), fields.time,
                  {source_of(device, fields.psi), source_of(device, fields.phi),
                   source_of(device, fields.phi_t)});
    vti_->flush();
  }
  if (picture_) {
    draw(*picture_);
    picture_->flush();
  }

  if (arrays_) io::commit_together(arrays_->psi, arrays_->phi, arrays_->phi_t);
  if (vti_) vti_->commit();
  if (picture_) picture_->commit();
}

}  // namespace slant::cli
