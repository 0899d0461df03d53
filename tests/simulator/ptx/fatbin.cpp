#include "ptx/fatbin.hpp"

#include <elf.h>

#include <cstdint>
#include <cstring>

#include "stop.hpp"

namespace slant::simulator {
namespace {

struct Wrapper {
  std::uint32_t magic;
  std::uint32_t version;
  const char* container;
};

struct ContainerHeader {
  std::uint32_t magic;
  std::uint16_t version;
  std::uint16_t header_bytes;
  std::uint64_t entry_bytes;
};

struct EntryHeader {
  std::uint16_t kind;
  std::uint16_t version;
  std::uint32_t header_bytes;
  std::uint64_t payload_bytes;
  std::uint32_t compressed_bytes;
  std::uint32_t options_offset;
  std::uint32_t code_version;
  std::uint32_t architecture;
};

constexpr std::uint32_t container_magic = 0xba55ed50;
constexpr std::uint16_t ptx_entry = 1;
constexpr std::uint16_t cubin_entry = 2;
constexpr std::uint32_t h100_architecture = 90;

// One record of a cubin's .nv.info section.
struct Attribute {
  std::uint8_t format;
  std::uint8_t name;
  std::uint16_t value;  // In the sized format, the length of the data that follows.
};

struct RegisterCount {
  std::uint32_t symbol;
  std::uint32_t registers;
};

constexpr std::uint8_t sized_format = 4;
constexpr std::uint8_t register_count_attribute = 0x2f;

template <class Record>
Record read(const char* bytes, std::size_t index = 0) {
  Record record;
  std::memcpy(&record, bytes + index * sizeof(Record), sizeof(Record));
  return record;
}

std::string_view elf_section(const char* elf, std::string_view name) {
  const auto header = read<Elf64_Ehdr>(elf);
  const char* names = elf + read<Elf64_Shdr>(elf + header.e_shoff, header.e_shstrndx).sh_offset;
  for (std::size_t index = 0; index < header.e_shnum; ++index) {
    const auto section = read<Elf64_Shdr>(elf + header.e_shoff, index);
    if (names + section.sh_name == name) return {elf + section.sh_offset, section.sh_size};
  }
  return {};
}

}  // namespace

Fatbin read_fatbin(const void* wrapper) {
  const char* container = static_cast<const Wrapper*>(wrapper)->container;
  const auto header = read<ContainerHeader>(container);
  if (header.magic != container_magic) stop("the program's device code is in an unknown format");

  Fatbin fatbin;
  std::string_view entries(container + header.header_bytes, header.entry_bytes);
  while (!entries.empty()) {
    const auto entry = read<EntryHeader>(entries.begin());
    const std::string_view payload = entries.substr(entry.header_bytes, entry.payload_bytes);
    entries.remove_prefix(entry.header_bytes + entry.payload_bytes);
    if (entry.compressed_bytes != 0) continue;
    if (entry.kind == ptx_entry && fatbin.ptx.empty()) {
      fatbin.ptx = payload.substr(0, payload.find('\0'));
    }
    if (entry.kind == cubin_entry && entry.architecture == h100_architecture)
      fatbin.cubin = payload;
  }
  if (fatbin.ptx.empty()) {
    stop("the program holds no readable PTX: compile with --no-compress and code=compute_80");
  }
  return fatbin;
}

std::optional<unsigned> registers_per_thread(std::string_view cubin, std::string_view kernel) {
  if (cubin.empty()) return std::nullopt;
  const std::string_view symbols = elf_section(cubin.begin(), ".symtab");
  const std::string_view names = elf_section(cubin.begin(), ".strtab");
  std::string_view records = elf_section(cubin.begin(), ".nv.info");
  while (!records.empty()) {
    const auto attribute = read<Attribute>(records.begin());
    records.remove_prefix(sizeof(Attribute));
    if (attribute.format != sized_format) continue;
    if (attribute.name == register_count_attribute) {
      const auto count = read<RegisterCount>(records.begin());
      const auto symbol = read<Elf64_Sym>(symbols.begin(), count.symbol);
      if (names.begin() + symbol.st_name == kernel) return count.registers;
    }
    records.remove_prefix(attribute.value);
  }
  return std::nullopt;
}

}  // namespace slant::simulator
