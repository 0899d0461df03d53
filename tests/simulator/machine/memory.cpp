#include "machine/memory.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <iterator>
#include <utility>

#include "stop.hpp"

namespace slant::simulator {
namespace {

constexpr std::size_t device_range_bytes = std::size_t{1} << 42;
// Allocations lie at least this far apart, so that an overrun does not land in the next one.
constexpr std::size_t guard_bytes = std::size_t{1} << 16;
// All that cudaMalloc promises. Device addresses are odd multiples of it, so no more is relied on.
constexpr std::size_t promised_alignment = 256;

std::uint64_t device_range_start = 0;
struct sigaction previous_fault_action;

void on_fault(int /*signal*/, siginfo_t* fault, void* /*context*/) {
  const auto address = reinterpret_cast<std::uint64_t>(fault->si_addr);
  if (Memory::is_device_address(address)) {
    stop(text("host access to device memory at ", Hex{address}));
  }
  // Returning repeats the access, for the previous handler to see.
  sigaction(SIGSEGV, &previous_fault_action, nullptr);
}

std::uint64_t reserve_device_range() {
  const void* range = mmap(nullptr, device_range_bytes, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (range == MAP_FAILED) stop("cannot reserve 4 TiB of address space: is `ulimit -v` set?");
  device_range_start = reinterpret_cast<std::uint64_t>(range);

  struct sigaction action{};
  action.sa_sigaction = on_fault;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigaction(SIGSEGV, &action, &previous_fault_action);
  return device_range_start;
}

}  // namespace

void poison(std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  std::size_t done = std::min(sizeof(poison_word), bytes.size());
  std::memcpy(bytes.data(), &poison_word, done);
  for (; done < bytes.size(); done *= 2) {
    std::memcpy(&bytes[done], bytes.data(), std::min(done, bytes.size() - done));
  }
}

std::byte* Allocation::data() {
  if (!backing) {
    backing.reset(static_cast<std::byte*>(
        std::aligned_alloc(promised_alignment, round_up(bytes, promised_alignment))));
    if (!backing) stop(text("the host has no room to simulate an allocation of ", bytes, " bytes"));
    poison({backing.get(), bytes});
  }
  return backing.get();
}

Memory::Memory() : next_address_(reserve_device_range()) {}

bool Memory::is_device_address(std::uint64_t address) {
  return address - device_range_start < device_range_bytes;
}

Allocation& Memory::allocate(Allocation::Kind kind, std::size_t bytes) {
  Allocation allocation;
  allocation.kind = kind;
  allocation.bytes = bytes;
  if (kind == Allocation::Kind::pinned) {
    allocation.address = reinterpret_cast<std::uint64_t>(allocation.data());
  } else {
    allocation.address = round_up(next_address_, guard_bytes) + guard_bytes + promised_alignment;
    next_address_ = allocation.address + bytes;
    if (!is_device_address(next_address_)) stop("the program has used up the device's addresses");
  }
  const std::uint64_t address = allocation.address;
  return live_[address] = std::move(allocation);
}

void Memory::free(const Allocation& allocation) {
  const std::uint64_t address = allocation.address;
  if (is_device_address(address)) freed_bytes_[address] = allocation.bytes;
  recently_found_.fill(nullptr);
  live_.erase(address);
}

Allocation* Memory::find(std::uint64_t address, std::size_t bytes) {
  Allocation*& recent = recently_found_[address / guard_bytes % recently_found_.size()];
  if (recent != nullptr && recent->holds(address, bytes)) return recent;
  const auto above = live_.upper_bound(address);
  if (above == live_.begin() || !std::prev(above)->second.holds(address, bytes)) return nullptr;
  return recent = &std::prev(above)->second;
}

std::string Memory::diagnose(std::uint64_t address) const {
  if (const auto above = freed_bytes_.upper_bound(address); above != freed_bytes_.begin()) {
    const auto [start, bytes] = *std::prev(above);
    if (address - start < bytes) {
      return text("use after free: offset ", address - start, " of a freed allocation of ", bytes,
                  " bytes");
    }
  }
  // The host's own memory may begin right after a pinned allocation.
  const std::size_t reach = is_device_address(address) ? guard_bytes / 2 : promised_alignment;
  if (const auto above = live_.upper_bound(address + reach); above != live_.begin()) {
    const Allocation& near = std::prev(above)->second;
    if (address < near.address + near.bytes + reach) {
      return text("out of bounds: offset ", static_cast<std::int64_t>(address - near.address),
                  " of an allocation of ", near.bytes, " bytes");
    }
  }
  if (is_device_address(address)) return "out of bounds: far from any allocation";
  if (address < guard_bytes) return "null pointer";
  return "host pointer: neither device memory nor pinned";
}

}  // namespace slant::simulator
