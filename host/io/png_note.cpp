#include "io/png_note.hpp"

#include <png.h>
#include <zlib.h>

#include "io/input_file.hpp"
#include "io/png.hpp"

namespace slant::io {
namespace {

/// The case of its letters says: optional, private, and to be dropped by a program that edits.
constexpr std::string_view note_chunk_type = "slNT";

/// The chunk follows the signature and IHDR, whose sizes are fixed.
constexpr Index note_chunk_start = 33;

std::string big_endian_word(std::size_t value) {
  std::string bytes(4, '\0');
  png_save_uint_32(reinterpret_cast<png_bytep>(bytes.data()), static_cast<png_uint_32>(value));
  return bytes;
}

std::string note_chunk(std::string_view note) {
  const std::string body = std::string(note_chunk_type).append(note);
  return big_endian_word(note.size()) + body +
         big_endian_word(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
}

}  // namespace

void write_png(OutputFile& file, const Image& image, std::string_view note) {
  file.write(encode_png(image, PngEffort::quick).insert(note_chunk_start, note_chunk(note)));
}

std::string read_png_note(const std::filesystem::path& path) {
  InputFile file(path);
  std::string chunk(8, '\0');
  file.read(note_chunk_start, chunk);
  const Index length = png_get_uint_32(reinterpret_cast<png_const_bytep>(chunk.data()));
  if (!chunk.ends_with(note_chunk_type) || length > file.size()) return {};
  chunk.resize(length + 12);
  file.read(note_chunk_start, chunk);
  std::string note = chunk.substr(8, length);
  if (chunk != note_chunk(note)) note.clear();
  return note;
}

}  // namespace slant::io
