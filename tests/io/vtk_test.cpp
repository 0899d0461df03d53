#include "io/vtk.hpp"

#include <gmock/gmock.h>

#include <cstring>

#include "files.hpp"
#include "slant/error.hpp"

namespace slant::test {
namespace {

using testing::HasSubstr;

struct VtiFile {
  std::string text;
  Index requests = 0;
  Index elements_requested = 0;

  /// Finds the array as a reader does: by its offset from the underscore, then its byte count.
  std::vector<double> array(const std::string& name) const {
    const std::size_t offset = text.find("offset=\"", text.find("Name=\"" + name + '"')) + 8;
    const std::size_t data = text.find('_', text.find("<AppendedData encoding=\"raw\">")) + 1;
    const std::size_t block = data + std::stoul(text.substr(offset, 20));
    std::uint64_t bytes = 0;
    std::memcpy(&bytes, &text.at(block), sizeof bytes);
    return NpyFile{"", text.substr(block + sizeof bytes, bytes)}.elements<double>();
  }
};

/// At place n in C order, psi is n (3 - 4i), phi is n + 1 and phi_t is -n.
VtiFile written_vti(const std::vector<kgs::Axis>& axes) {
  VtiFile vti;
  const auto source = [&](auto slope, double start) {
    return [&vti, slope, start](Index first, std::span<decltype(slope)> values) {
      ++vti.requests;
      vti.elements_requested += std::ssize(values);
      for (auto& value : values) value = start + slope * static_cast<double>(first++);
    };
  };
  const ScratchDirectory directory;
  io::OutputFile file(directory / "a.vti");
  io::write_vti(file, axes, 0.1 * 3,
                {source(std::complex(3.0, -4.0), 0), source(1.0, 1), source(-1.0, 0)});
  file.commit();
  vti.text = read_file(directory / "a.vti");
  return vti;
}

TEST(Vtk, DescribesTheGridAndTheTimeExactly) {
  const std::string plane = written_vti({{3, -10, 0.1}, {2, 1e-7, 1.0 / 3}}).text;
  EXPECT_THAT(plane, HasSubstr(R"(WholeExtent="0 2 0 1 0 0" Origin="-10 1e-07 0" )"
                               R"(Spacing="0.1 0.3333333333333333 1")"));
  EXPECT_THAT(plane, HasSubstr(R"(header_type="UInt64")"));
  EXPECT_THAT(plane, HasSubstr(">0.30000000000000004</DataArray>"));
  EXPECT_THAT(plane, testing::EndsWith("</AppendedData>\n</VTKFile>\n"));
  EXPECT_THAT(written_vti({{5, 1, 4}}).text,
              HasSubstr(R"(WholeExtent="0 4 0 0 0 0" Origin="1 0 0" Spacing="4 1 1")"));
  EXPECT_THAT(written_vti({{2, 1, 4}, {3, 2, 5}, {4, 3, 6}}).text,
              HasSubstr(R"(WholeExtent="0 1 0 2 0 3" Origin="1 2 3" Spacing="4 5 6")"));
}

TEST(Vtk, PutsXFastestWithinAndAcrossTiles) {
  // A tile holds 512² points. The large grids cut it on each of the three axes.
  for (const auto& [nx, ny, nz] :
       {std::array<Index, 3>{5, 7, 1}, {9, 3, 4}, {515, 514, 1}, {70, 60, 65}, {262147, 1, 1}}) {
    std::vector<kgs::Axis> axes{{nx, 0, 1}};
    if (ny > 1) axes.push_back({ny, 0, 1});
    if (nz > 1) axes.push_back({nz, 0, 1});
    const VtiFile vti = written_vti(axes);
    EXPECT_EQ(vti.elements_requested, 3 * nx * ny * nz);
    // Each request is a transfer from a GPU, so they must be long.
    EXPECT_LE(vti.requests, 3 + vti.elements_requested / 200);
    EXPECT_DOUBLE_EQ(vti.array("psi_phase").back(), std::atan2(-4, 3));

    for (const auto& [name, slope, start] : {std::tuple{"psi_real", 3, 0},
                                             {"psi_imag", -4, 0},
                                             {"psi_abs", 5, 0},
                                             {"phi", 1, 1},
                                             {"phi_t", -1, 0}}) {
      const std::vector<double> values = vti.array(name);
      ASSERT_EQ(std::ssize(values), nx * ny * nz);
      Index wrong = 0;
      for (Index i = 0; i < nx * ny * nz; ++i) {
        const Index place = (i % nx * ny + i / nx % ny) * nz + i / (nx * ny);
        wrong += !(std::abs(values[i] - static_cast<double>(start + slope * place)) < 1e-6);
      }
      EXPECT_EQ(wrong, 0) << name << " with nx = " << nx;
    }
  }
}

TEST(Vtk, FindsAFullDiskBeforeItAsksForAField) {
  const ScratchDirectory directory;
  const FileSizeLimit limit(4000);
  io::OutputFile file(directory / "a.vti");
  const std::vector<kgs::Axis> axes(2, {10, 0, 1});
  EXPECT_THROW(io::write_vti(file, axes, 0, {}), std::system_error);
}

TEST(Vtk, ACollectionListsItsFramesWithNamesThatStayText) {
  const ScratchDirectory directory;
  io::OutputFile file(directory / "a.pvd");
  io::write_pvd(file, std::vector<io::VtkFrame>{{0, "frames/ψ 0.vti"}, {0.25, "\"/><a&\n"}});
  file.commit();
  EXPECT_THAT(read_file(directory / "a.pvd"), testing::EndsWith(R"(  <Collection>
    <DataSet timestep="0" file="frames/ψ 0.vti"/>
    <DataSet timestep="0.25" file="&#34;/&#62;&#60;a&#38;&#10;"/>
  </Collection>
</VTKFile>
)"));

  io::OutputFile other(directory / "b.pvd");
  EXPECT_THROW(io::write_pvd(other, std::vector<io::VtkFrame>{{0, "\x01"}}), InvalidArgument);
}

}  // namespace
}  // namespace slant::test
