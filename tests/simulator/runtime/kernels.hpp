// The kernels that the program has registered. Callers hold the runtime's lock.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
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
};

class Kernels {
public:
  void add(const void* fatbin, const void* host_function, const char* name);
  void remove_all_from(const void* fatbin);
  /// Decodes the kernel on first use.
  Kernel& get(const void* host_function, Memory& memory);

private:
  struct Entry {
    const void* fatbin;
    std::string name;
    std::optional<Kernel> kernel;
  };

  Kernel load(const Entry& entry, Memory& memory);

  std::map<const void*, Entry> entries_;
  std::map<const void*, Module> modules_;
};

}  // namespace slant::simulator
