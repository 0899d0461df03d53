#include "select/generator/disk_cache.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <functional>
#include <random>
#include <vector>

namespace slant::detail {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view name_prefix = "slant-kernel-";

/// An entry is this, then the key, the machine code and the PTX. With the whole key there, two
/// keys of one hash cannot be confused.
struct Header {
  std::array<char, 16> version{"slant kernel 1\n"};
  std::uint64_t key_bytes = 0;
  std::uint64_t cubin_bytes = 0;
  std::uint64_t ptx_bytes = 0;
  std::uint64_t cubin_hash = 0;
  std::uint64_t ptx_hash = 0;

  friend bool operator==(const Header&, const Header&) = default;
};

/// Far above the largest kernel, so that a damaged size allocates little.
constexpr std::uint64_t max_code_bytes = std::uint64_t{1} << 25;

constexpr std::hash<std::string_view> hash;

Header header_of(std::string_view key, const KernelCode& code) {
  return {.key_bytes = key.size(),
          .cubin_bytes = code.cubin.size(),
          .ptx_bytes = code.ptx.size(),
          .cubin_hash = hash(code.cubin),
          .ptx_hash = hash(code.ptx)};
}

std::string read_bytes(std::istream& file, std::uint64_t count) {
  std::string bytes(std::min(count, max_code_bytes), '\0');
  file.read(bytes.data(), std::ssize(bytes));
  return bytes;
}

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

}  // namespace

fs::path DiskCache::default_folder() {
  if (const char* named = std::getenv("SLANT_CACHE_DIR")) return named;
  if (const fs::path xdg = from_environment("XDG_CACHE_HOME"); xdg.is_absolute()) {
    return xdg / "slant";
  }
  const fs::path home = from_environment("HOME");
  return home.is_absolute() ? home / ".cache" / "slant" : "";
}

fs::path DiskCache::path_of(std::string_view key) const {
  return folder_ / fmt::format("{}{:016x}", name_prefix, hash(key));
}

std::optional<KernelCode> DiskCache::find(std::string_view key) const {
  const fs::path path = path_of(key);
  std::error_code error;
  if (folder_.empty() || !fs::is_regular_file(path, error)) return std::nullopt;

  std::ifstream file(path, std::ios::binary);
  Header header;
  file.read(reinterpret_cast<char*>(&header), sizeof(header));
  if (read_bytes(file, key.size()) != key) return std::nullopt;
  KernelCode code{read_bytes(file, header.cubin_bytes), read_bytes(file, header.ptx_bytes)};
  if (!file || header != header_of(key, code)) return std::nullopt;

  fs::last_write_time(path, fs::file_time_type::clock::now(), error);
  return code;
}

// The rename makes an entry appear whole, so neither readers nor other writers need a lock.
void DiskCache::store(std::string_view key, const KernelCode& code) const {
  if (folder_.empty()) return;
  std::error_code error;
  // What is in the folder gets executed, so nobody else may write there.
  if (fs::create_directories(folder_, error)) fs::permissions(folder_, fs::perms::owner_all, error);

  const fs::path path = path_of(key);
  const fs::path partial = fmt::format("{}.{:08x}", path.string(), std::random_device{}());
  const Header header = header_of(key, code);
  std::ofstream file(partial, std::ios::binary);
  file.write(reinterpret_cast<const char*>(&header), sizeof(header));
  file << key << code.cubin << code.ptx;
  file.close();
  if (file) fs::rename(partial, path, error);
  fs::remove(partial, error);
  drop_least_used();
}

// This also clears away, in time, the partial files of processes that were killed.
void DiskCache::drop_least_used() const {
  std::vector<std::pair<fs::file_time_type, fs::path>> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder_, error), end; entry != end; entry.increment(error)) {
    if (!entry->path().filename().string().starts_with(name_prefix)) continue;
    entries.emplace_back(entry->last_write_time(error), entry->path());
  }
  std::ranges::sort(entries, std::greater{});
  for (std::size_t i = max_entries; i < entries.size(); ++i) fs::remove(entries[i].second, error);
}

}  // namespace slant::detail
