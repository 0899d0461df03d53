#pragma once

#include <fmt/ranges.h>

#include <filesystem>
#include <initializer_list>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <type_traits>

#include "io/output_file.hpp"

namespace slant::io {

/// Writes a table of numbers, each with the fewest digits that read back as the same bits.
class CsvWriter {
public:
  CsvWriter(const std::filesystem::path& path, std::initializer_list<std::string_view> columns)
      : file_(path), columns_(columns.size()) {
    file_.write(fmt::format("{}\n", fmt::join(columns, ",")));
  }

  template <class... Numbers>
    requires(std::is_arithmetic_v<Numbers> && ...)
  void append(Numbers... row) {
    if (sizeof...(row) != columns_) throw std::logic_error("a CSV row does not fit its header");
    file_.write(fmt::format("{}\n", fmt::join(std::tuple(row...), ",")));
  }

  void flush() { file_.flush(); }
  void commit() { file_.commit(); }

private:
  OutputFile file_;
  std::size_t columns_;
};

}  // namespace slant::io
