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
  std::erase_if(entries_, [&](const auto& entry) { return entry.second.fatbin == fatbin; });
  modules_.erase(fatbin);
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
  const Fatbin fatbin = read_fatbin(entry.fatbin);
  Module& module = modules_.try_emplace(entry.fatbin, fatbin.ptx).first->second;
  Kernel kernel{.program = decode_kernel(module, entry.name, memory)};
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
