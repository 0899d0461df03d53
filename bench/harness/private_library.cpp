#include "harness/private_library.hpp"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>

#include <filesystem>
#include <span>

#include "slant/error.hpp"

namespace slant::bench {
namespace {

const link_map& map_of(void* handle) {
  link_map* map = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map));
  return *map;
}

bool holds(const link_map& library, const void* address) {
  Dl_info unused{};
  void* owner = nullptr;
  return dladdr1(address, &unused, &owner, RTLD_DL_LINKMAP) != 0 && owner == &library;
}

/// 0 if there is none. glibc has made the addresses among them absolute.
Elf64_Xword dynamic_entry(const link_map& library, Elf64_Sxword tag) {
  for (const Elf64_Dyn* entry = library.l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag == tag) return entry->d_un.d_val;
  }
  return 0;
}

template <class T>
const T* at_address(Elf64_Addr address) {
  return reinterpret_cast<const T*>(address);  // NOLINT(performance-no-int-to-ptr)
}

/// A symbol that the library defines, but for which the loader gave it another's. Null for none.
const char* foreign_binding(const link_map& library) {
  const auto* symbols = at_address<Elf64_Sym>(dynamic_entry(library, DT_SYMTAB));
  for (const auto& [table, bytes] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    const std::span relocations(at_address<Elf64_Rela>(dynamic_entry(library, table)),
                                dynamic_entry(library, bytes) / sizeof(Elf64_Rela));
    for (const Elf64_Rela& relocation : relocations) {
      const Elf64_Sym& symbol = symbols[ELF64_R_SYM(relocation.r_info)];
      // Neither a thread's variable nor one that is unique in the process is code.
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_TLS ||
          ELF64_ST_BIND(symbol.st_info) == STB_GNU_UNIQUE) {
        continue;
      }
      if (holds(library, *at_address<const void*>(library.l_addr + relocation.r_offset))) continue;
      return at_address<char>(dynamic_entry(library, DT_STRTAB)) + symbol.st_name;
    }
  }
  return nullptr;
}

}  // namespace

// A name with no slash would find the soname that is already loaded. A namespace of its own would
// bring a second pool of OpenMP threads, to spin against the first.
PrivateLibrary::PrivateLibrary(const std::string& path)
    : path_(path),
      handle_(
          dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND)) {
  if (handle_ == nullptr) throw InvalidArgument(fmt::format("cannot load {}", dlerror()));
  if (const char* symbol = foreign_binding(map_of(handle_))) {
    throw InvalidArgument(fmt::format("'{}' would use another library's {}", path, symbol));
  }
}

void* PrivateLibrary::find(const char* name) const {
  void* address = dlsym(handle_, name);
  if (holds(map_of(handle_), address)) return address;
  throw InvalidArgument(fmt::format("'{}' does not define {}", path_, name));
}

}  // namespace slant::bench
