// Takes the place of three of glibc's functions in the whole program, and passes their calls on.
#include "peers/peer_malloc.hpp"

#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>

namespace {

std::atomic<int> scopes = 0;

void* advised(void* block, std::size_t bytes) {
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  if (bytes < huge_page || block == nullptr || scopes == 0) return block;
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(block) % getpagesize();
  madvise(static_cast<char*>(block) - lead, lead + malloc_usable_size(block), MADV_HUGEPAGE);
  return block;
}

}  // namespace

slant::bench::PeerMalloc::PeerMalloc() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  ++scopes;
}

slant::bench::PeerMalloc::~PeerMalloc() {
  --scopes;
}

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
extern "C" {

void* __libc_malloc(std::size_t bytes);
void* __libc_calloc(std::size_t count, std::size_t size);
void* __libc_realloc(void* block, std::size_t bytes);

void* malloc(std::size_t bytes) noexcept {
  return advised(__libc_malloc(bytes), bytes);
}

void* calloc(std::size_t count, std::size_t size) noexcept {
  return advised(__libc_calloc(count, size), count * size);
}

void* realloc(void* block, std::size_t bytes) noexcept {
  return advised(__libc_realloc(block, bytes), bytes);
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming,
// readability-inconsistent-declaration-parameter-name)
