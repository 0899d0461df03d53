#include "matrices/files.hpp"

#include <algorithm>
#include <filesystem>

#include "harness/memory_system.hpp"
#include "matrices/rearranged.hpp"
#include "peers/block_rows.hpp"
#include "slant/matrix_market.hpp"

namespace slant::bench {
namespace {

template <Scalar T>
Csr<T> read_tiled(MatrixMarketReader& reader, std::size_t bytes) {
  const CsrMatrix<T> a = reader.read_matrix<T>();
  if (a.values.empty()) throw InvalidArgument("the matrix has no entries");
  const Index plain = (std::ssize(a.values) + a.rows + a.cols) * Index{sizeof(T)};
  const Index least = Matrix<T>(Device::cpu(), a, {.allow_timing = false}).product_bytes();
  const Index copies = static_cast<Index>(bytes) / std::min(plain, 2 * least) + 1;

  const Csr<T> one = narrowed(a);
  Csr<T> tiled = tile(one, copies);
  tiled.symmetric = reader.header().symmetry == MatrixMarketHeader::Symmetry::symmetric;
  tiled.block_size = find_block_size(*one.pattern, sizeof(T));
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

std::size_t tiled_file_bytes(const Device& device, const Settings& settings) {
  return settings.smoke ? mebibyte / 32 : 4 * assumed_cache_bytes(device);
}

AnyCsr read_tiled(const std::string& path, const Device& device, const Settings& settings) {
  return read_tiled(path, tiled_file_bytes(device, settings));
}

}  // namespace slant::bench
