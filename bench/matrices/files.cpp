#include "matrices/files.hpp"

#include <algorithm>
#include <filesystem>

#include "harness/memory_system.hpp"
#include "peers/block_rows.hpp"
#include "slant/matrix_market.hpp"

namespace slant::bench {
namespace {

template <Scalar T>
Csr<T> tile(const CsrMatrix<T>& a, Index copies) {
  const Device host = Device::cpu();
  const Index nnz = std::ssize(a.values);
  Pattern pattern{Array<int>(host, narrow(copies * a.rows) + Index{1}),
                  Array<int>(host, narrow(copies * nnz)), narrow(copies * a.cols)};
  Array<T> values(host, copies * nnz);
  pattern.row_offsets.data()[0] = 0;
#pragma omp parallel for
  for (Index copy = 0; copy < copies; ++copy) {
    const auto moved_by = [](Index shift) {
      return [shift](Index index) { return static_cast<int>(index + shift); };
    };
    std::transform(a.row_offsets.begin() + 1, a.row_offsets.end(),
                   pattern.row_offsets.data() + copy * a.rows + 1, moved_by(copy * nnz));
    std::ranges::transform(a.columns, pattern.columns.data() + copy * nnz, moved_by(copy * a.cols));
    std::ranges::copy(a.values, values.data() + copy * nnz);
  }
  return {std::make_shared<Pattern>(std::move(pattern)), std::move(values)};
}

template <Scalar T>
Csr<T> read_tiled(MatrixMarketReader& reader, std::size_t bytes) {
  const CsrMatrix<T> a = reader.read_matrix<T>();
  if (a.values.empty()) throw InvalidArgument("the matrix has no entries");
  const Index plain = (std::ssize(a.values) + a.rows + a.cols) * Index{sizeof(T)};
  const Index least = Matrix<T>(Device::cpu(), a, {.allow_timing = false}).product_bytes();
  const Index copies = static_cast<Index>(bytes) / std::min(plain, 2 * least) + 1;

  Csr<T> tiled = tile(a, copies);
  tiled.symmetric = reader.header().symmetry == MatrixMarketHeader::Symmetry::symmetric;
  tiled.block_size = find_block_size(*tile(a, 1).pattern, sizeof(T));
  return tiled;
}

}  // namespace

std::string matrix_name(const std::string& path) {
  std::filesystem::path name = std::filesystem::path(path).filename();
  for (const char* ending : {".gz", ".mtx"}) {
    if (name.extension() == ending) name = name.stem();
  }
  return name;
}

AnyCsr read_tiled(const std::string& path, std::size_t bytes) {
  MatrixMarketReader reader(path);
  if (reader.header().field == MatrixMarketHeader::Field::complex) {
    return read_tiled<Complex>(reader, bytes);
  }
  return read_tiled<double>(reader, bytes);
}

AnyCsr read_tiled(const std::string& path, const Device& device, const Settings& settings) {
  return read_tiled(path, settings.smoke ? mebibyte / 32 : 4 * assumed_cache_bytes(device));
}

}  // namespace slant::bench
