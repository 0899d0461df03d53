#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace slant::detail {

/// What the compiler made of one source.
struct KernelCode {
  std::string cubin;  ///< Empty where the compiler does not know the card.
  std::string ptx;
};

/// Compiled kernels in a folder that processes share. Whatever goes wrong there is only a miss.
class DiskCache {
public:
  static constexpr int max_entries = 256;

  /// `SLANT_CACHE_DIR`, or else slant's part of the user's cache. Empty where there is none.
  static std::filesystem::path default_folder();

  /// With an empty path it holds nothing.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// The key must hold everything that the code depends on.
  std::optional<KernelCode> find(std::string_view key) const;
  void store(std::string_view key, const KernelCode& code) const;

private:
  std::filesystem::path path_of(std::string_view key) const;
  void drop_least_used() const;

  std::filesystem::path folder_;
};

}  // namespace slant::detail
