#include "io/output_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <random>
#include <system_error>
#include <utility>

namespace slant::io {

OutputFile::OutputFile(std::filesystem::path path) : path_(std::move(path)) {
  std::error_code missing;
  const std::filesystem::file_status status = std::filesystem::status(path_, missing);
  // The rename would find this out only after all the work.
  if (is_directory(status)) fail(EISDIR);
  if (is_other(status)) {
    stream_.reset(std::fopen(path_.c_str(), "w"));
  } else {
    target_ = std::filesystem::canonical(path_, missing);
    if (missing) target_ = path_;
    temporary_ = fmt::format("{}.{:08x}.partial", target_.string(), std::random_device{}());
    stream_.reset(std::fopen(temporary_.c_str(), "wx"));
  }
  if (!stream_) fail(errno);
}

OutputFile::~OutputFile() {
  std::error_code ignored;
  std::filesystem::remove(temporary_, ignored);
}

void OutputFile::reserve(std::int64_t bytes) {
  if (in_place()) return;
  if (const int error = posix_fallocate(fileno(stream_.get()), 0, bytes)) fail(error);
}

void OutputFile::write(std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (std::fwrite(bytes.data(), bytes.size(), 1, stream_.get()) != 1) fail(errno);
}

void OutputFile::flush() {
  if (std::fflush(stream_.get()) != 0) fail(errno);
  if (!in_place() && fsync(fileno(stream_.get())) != 0) fail(errno);
}

void OutputFile::commit() {
  flush();
  if (std::fclose(stream_.release()) != 0) fail(errno);
  if (!in_place() && std::rename(temporary_.c_str(), target_.c_str()) != 0) fail(errno);
}

void OutputFile::fail(int error) const {
  throw std::system_error(error, std::generic_category(), "cannot write " + path_.string());
}

}  // namespace slant::io
