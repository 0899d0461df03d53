// The one list of the options of `slant kgs`, behind its flags, its options files and its records.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/kgs/settings.hpp"
#include "cli/names.hpp"

namespace slant::cli {

inline constexpr Names<Vary, 3> vary_names{
    {{"h", Vary::h}, {"dt", Vary::dt}, {"both", Vary::both}}};

/// What an option is in an options file. A list is an array, or a string as on the command line.
/// A checksum has no flag.
enum class ValueKind { flag, integer, number, word, path, grid, box, words, checksum };

struct KgsOption {
  std::string name;  ///< The flag without its dashes, and the key in a file.
  ValueKind kind;
  std::string placeholder;
  std::string help;

  /// Takes the value as the command line spells it, or throws `InvalidArgument`.
  std::function<void(Settings&, std::string_view)> read;

  /// The inverse of `read`. Nothing if the option is not set, or is no part of a run's record.
  std::function<std::optional<std::string>(const Settings&)> write;
};

const std::vector<KgsOption>& kgs_options();

/// Null if there is none.
const KgsOption* find_kgs_option(std::string_view name);

struct GivenOption {
  std::string name;
  std::string text;
  std::string origin{};  ///< "FILE:LINE", or empty for a flag.

  /// "--dt", or "FILE:LINE: dt".
  std::string label() const { return origin.empty() ? "--" + name : origin + ": " + name; }
};

using GivenOptions = std::vector<GivenOption>;

/// The last of that name, which is the one that counts, or null.
const GivenOption* find_given(const GivenOptions& given, std::string_view name);

/// `settings` with the options applied in turn. An error names the option and where it was given.
Settings with_options(Settings settings, const GivenOptions& given);

}  // namespace slant::cli
