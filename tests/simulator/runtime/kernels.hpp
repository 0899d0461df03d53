// The kernels that the program has registered or loaded. Callers hold the runtime's lock.
#pragma once

#include <cstddef>
#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "machine/program.hpp"
#include "ptx/module.hpp"

namespace slant::simulator {

class Memory;

struct Kernel {
  /// Blocks that fit on one multiprocessor at once.
  unsigned occupancy(std::size_t block_threads, std::size_t dynamic_shared_bytes) const;

  Program program;
  unsigned registers = 0;
  unsigned max_block_threads = 0;  ///< The least of what the card, bounds and registers allow.
  std::size_t max_dynamic_shared_bytes = 0;
  bool from_library = false;
};

class Kernels {
public:
  void add(const void* fatbin, const void* host_function, const char* name);
  void remove_all_from(const void* fatbin);

  /// Copies PTX that was given at run time, and returns the library's handle.
  void* add_library(std::string_view ptx);
  /// The handle of a library's kernel, or null if it has none of that name.
  const void* find_in_library(const void* library, const std::string& name);
  void remove_library(const void* library);

  /// Decodes the kernel on first use.
  Kernel& get(const void* host_function, Memory& memory);

private:
  struct Entry {
    const void* container;  ///< A fat binary or a `Library`.
    std::string name;
    std::optional<Kernel> kernel;
  };

  /// Kept after it is unloaded, so that no handle is given out twice.
  struct Library {
    std::string ptx;
    std::set<std::string> kernel_names{};  ///< A kernel's handle is the address of its name.
    bool loaded = true;
  };

  Library* find_library(const void* handle);
  Library& loaded_library(const void* handle);
  Kernel load(const Entry& entry, Memory& memory);

  std::map<const void*, Entry> entries_;
  std::map<const void*, Module> modules_;
  std::list<Library> libraries_;
};

}  // namespace slant::simulator
