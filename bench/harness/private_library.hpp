#pragma once

#include <string>

namespace slant::bench {

/// A shared library that calls its own code, even where the program has a library with the same
/// soname and symbols. It shares all else, such as OpenMP's threads, and is never unloaded.
class PrivateLibrary {
public:
  /// Throws `InvalidArgument` if it cannot be loaded, or if it is bound to another's code.
  explicit PrivateLibrary(const std::string& path);

  const std::string& path() const noexcept { return path_; }

  /// Throws `InvalidArgument` unless the library itself defines it.
  template <class Function>
  Function* function(const char* name) const {
    return reinterpret_cast<Function*>(find(name));
  }

private:
  void* find(const char* name) const;

  std::string path_;
  void* handle_;
};

}  // namespace slant::bench
