#include "runtime/kernels.hpp"

#include <algorithm>

#include "machine/h100.hpp"
#include "ptx/decoder.hpp"
#include "ptx/fatbin.hpp"
#include "ptx/symbols.hpp"
#include "stop.hpp"

namespace slant::simulator {
namespace {

// With no machine code for an H100 to read the count from, assume one that limits nothing.
constexpr unsigned assumed_registers = 32;

// Each quarter of a multiprocessor has its own registers, and hands them out eight to a thread.
unsigned warps_that_registers_allow(unsigned registers) {
  return 4 * (h100::multiprocessor_registers / 4 / (round_up(registers, 8) * warp_size));
}

}  // namespace

unsigned Kernel::occupancy(std::size_t block_threads, std::size_t dynamic_shared_bytes) const {
  if (block_threads > max_block_threads || dynamic_shared_bytes > max_dynamic_shared_bytes)
    return 0;
  const std::size_t warps = round_up(block_threads, warp_size) / warp_size;
  const std::size_t shared_bytes = round_up(
      program.static_shared_bytes + dynamic_shared_bytes + h100::reserved_block_shared_bytes, 128);
  return std::min<std::size_t>({h100::multiprocessor_blocks,
                                h100::multiprocessor_threads / warp_size / warps,
                                warps_that_registers_allow(registers) / warps,
                                h100::multiprocessor_shared_bytes / shared_bytes});
}

void Kernels::add(const void* fatbin, const void* host_function, const char* name) {
  entries_.try_emplace(host_function, Entry{fatbin, name, std::nullopt});
}

void Kernels::remove_all_from(const void* fatbin) {
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.container == fatbin; });
  modules_.erase(fatbin);
}

void* Kernels::add_library(std::string_view ptx) {
  Library& library = libraries_.emplace_back(Library{std::string(ptx)});
  try {
    modules_.try_emplace(&library, library.ptx);
  } catch (const Unsupported& what) {
    stop(text("cannot read a library's PTX: ", what.what()));
  }
  return &library;
}

Kernels::Library* Kernels::find_library(const void* handle) {
  for (Library& library : libraries_) {
    if (&library == handle) return &library;
  }
  return nullptr;
}

Kernels::Library& Kernels::loaded_library(const void* handle) {
  Library* library = find_library(handle);
  if (library == nullptr || !library->loaded) stop("a library that is not loaded was used");
  return *library;
}

const void* Kernels::find_in_library(const void* library, const std::string& name) {
  std::set<std::string>& names = loaded_library(library).kernel_names;
  if (!modules_.at(library).functions.contains(name)) return nullptr;
  const void* handle = &*names.insert(name).first;
  add(library, handle, name.c_str());
  return handle;
}

void Kernels::remove_library(const void* library) {
  loaded_library(library).loaded = false;
  remove_all_from(library);
}

Kernel& Kernels::get(const void* host_function, Memory& memory) {
  const auto found = entries_.find(host_function);
  if (found == entries_.end()) stop("a function that is not a kernel was used as one");
  std::optional<Kernel>& kernel = found->second.kernel;
  if (kernel) return *kernel;
  try {
    return kernel.emplace(load(found->second, memory));
  } catch (const Unsupported& what) {
    stop(text("cannot read kernel ", demangle(found->second.name), ": ", what.what()));
  }
}

Kernel Kernels::load(const Entry& entry, Memory& memory) {
  const Library* library = find_library(entry.container);
  const Fatbin fatbin = library ? Fatbin{library->ptx, {}} : read_fatbin(entry.container);
  Module& module = modules_.try_emplace(entry.container, fatbin.ptx).first->second;
  Kernel kernel{.program = decode_kernel(module, entry.name, memory),
                .from_library = library != nullptr};
  kernel.registers = registers_per_thread(fatbin.cubin, entry.name).value_or(assumed_registers);
  kernel.max_block_threads =
      std::min(h100::max_block_threads, warps_that_registers_allow(kernel.registers) * warp_size);
  if (const std::uint64_t bound = module.functions.at(entry.name).max_threads; bound != 0) {
    kernel.max_block_threads = std::min<std::uint64_t>(kernel.max_block_threads, bound);
  }
  kernel.max_dynamic_shared_bytes =
      h100::default_block_shared_bytes - kernel.program.static_shared_bytes;
  return kernel;
}

}  // namespace slant::simulator
