#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/interruption.hpp"
#include "slant/expression.hpp"
#include "slant/matrix_market.hpp"

namespace slant::cli {

using Bindings = std::map<std::string, std::filesystem::path>;

/// The files behind an expression's names. One that has several names is read once.
class OperandFiles {
public:
  /// Reads the headers alone.
  OperandFiles(const Bindings& bindings, const MatrixMarketOptions& options);

  std::map<std::string, MatrixShape> shapes() const;
  bool is_complex() const;

  template <Scalar T>
  typename Expression<T>::Operands read(const Device& device) {
    typename Expression<T>::Operands operands;
    for (File& file : files_) {
      const EventStream<T> matrix(device, take_reader(file).read_matrix<T>());
      for (const std::string& name : file.names) operands.emplace(name, matrix);
      throw_if_interrupted();
    }
    return operands;
  }

private:
  struct File {
    std::filesystem::path path;
    MatrixMarketHeader header;
    std::optional<MatrixMarketReader> reader{};  ///< Only where it could not be opened again.
    std::vector<std::string> names{};
  };

  MatrixMarketReader take_reader(File& file) const;

  MatrixMarketOptions options_;
  std::vector<File> files_;
};

}  // namespace slant::cli
