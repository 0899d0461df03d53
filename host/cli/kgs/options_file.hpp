// Options in TOML: the user's own files, and the record that each run keeps.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "cli/kgs/option_table.hpp"

namespace slant::cli {

/// What a record starts with, which tells it from a user's file.
inline constexpr std::string_view record_heading = "# The options of a run of slant kgs.";

struct OptionsFile {
  GivenOptions options{};  ///< With its paths taken from its own folder.
  std::optional<Index> version{};
};

OptionsFile read_options_file(const std::filesystem::path& path);

/// The text of an options file.
std::string read_options_text(const std::filesystem::path& path);

/// What the file at `path` would give if it held `text`.
OptionsFile parse_options_file(std::string_view text, const std::filesystem::path& path);

/// An options file in `directory` that repeats the run.
std::string record_text(const Settings& settings, const std::filesystem::path& directory);

}  // namespace slant::cli
