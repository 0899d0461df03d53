// Scratch space, and readers that share no code with the writers under test.
#pragma once

#include <sys/resource.h>

#include <cstring>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "io/image.hpp"

namespace slant::test {

class ScratchDirectory {
public:
  ScratchDirectory();
  ScratchDirectory(const ScratchDirectory&) = delete;
  ScratchDirectory& operator=(const ScratchDirectory&) = delete;
  ~ScratchDirectory();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

private:
  std::filesystem::path path_;
};

/// Stands in for a full disk, in this process and in those that it starts.
class FileSizeLimit {
public:
  explicit FileSizeLimit(rlim_t bytes);
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit();

private:
  rlimit earlier_limit_{};
  void (*earlier_handler_)(int);
};

using FileNames = std::set<std::string>;
FileNames files_in(const std::filesystem::path& directory);

std::string read_file(const std::filesystem::path& path);

void write_file(const std::filesystem::path& path, const std::string& contents);

/// The folder that an environment variable names. Throws if it is not set.
std::filesystem::path folder_from(const char* variable);

/// The rows of a tab-separated table, by the names in its first line.
std::vector<std::map<std::string, std::string>> read_tsv(const std::filesystem::path& path);

struct NpyFile {
  std::string dict;  ///< Without its padding.
  std::string data;

  template <class T>
  std::vector<T> elements() const {
    std::vector<T> result(data.size() / sizeof(T));
    std::memcpy(static_cast<void*>(result.data()), data.data(), result.size() * sizeof(T));
    return result;
  }
};

/// Throws unless the magic string, the version and the padding are right.
NpyFile read_npy(const std::filesystem::path& path);

struct CsvFile {
  std::string header;
  std::vector<std::vector<double>> rows;
};

CsvFile read_csv(const std::filesystem::path& path);

io::Image read_png(const std::filesystem::path& path);

}  // namespace slant::test
