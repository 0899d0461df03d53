#pragma once

#include <cerrno>
#include <cstdio>
#include <string>
#include <system_error>

namespace slant::cli {

/// Flushes, so that results lost to a full disk are an error and not a success.
inline void write_standard_output(const std::string& text) {
  if (std::fputs(text.c_str(), stdout) == EOF || std::fflush(stdout) == EOF) {
    throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
  }
}

}  // namespace slant::cli
