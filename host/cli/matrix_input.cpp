#include "cli/matrix_input.hpp"

#include <fmt/core.h>

#include "io/output_file.hpp"
#include "slant/error.hpp"

namespace slant::cli {

void require_apart(const NamedPath& output, std::initializer_list<NamedPath> others) {
  std::error_code ignored;
  if (!output.path || is_other(status(*output.path, ignored))) return;
  for (const auto& [flag, path] : others) {
    if (path && io::written_path(*path) == io::written_path(*output.path)) {
      throw InvalidArgument(
          fmt::format("{} and {} name the same file, {}", output.flag, flag, path->string()));
    }
  }
}

VectorInput::VectorInput(std::string_view flag, const std::optional<std::filesystem::path>& path,
                         Index size)
    : size_(size) {
  if (!path) return;
  // The matrix has justified this length, however few entries the vector lists.
  const MatrixMarketHeader& header =
      file_.emplace(*path, MatrixMarketOptions{.max_empty = max_dimension}).header();
  if ((header.rows == size && header.cols == 1) || (header.rows == 1 && header.cols == size))
    return;
  throw InvalidArgument(fmt::format("{} {} is {} x {}, but the matrix needs a vector of {}", flag,
                                    path->string(), header.rows, header.cols, size));
}

}  // namespace slant::cli
