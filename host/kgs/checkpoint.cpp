#include "kgs/checkpoint.hpp"

#include <zlib.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <fstream>

#include "core/checks.hpp"
#include "io/output_file.hpp"
#include "kgs/checkpoint_header.hpp"

namespace slant::kgs {
namespace {

using detail::require;
using Checksum = std::uint32_t;

constexpr std::array<char, 8> signature{'\x89', 'K', 'G', 'S', '\r', '\n', '\x1a', '\n'};

/// Version 1 lacks the solvers' choices and the estimate of the error, which are then made anew.
constexpr std::uint32_t format_version = 2;
constexpr std::size_t longest_text = std::size_t{1} << 20;
constexpr std::size_t chunk_bytes = std::size_t{1} << 20;

struct Preamble {
  std::array<char, 8> signature;
  std::uint32_t version;
  std::uint32_t header_bytes;
  std::uint32_t note_bytes;
  Checksum of_texts;  ///< The header, then the note.
};
static_assert(sizeof(Preamble) == 24 && std::endian::native == std::endian::little);

Checksum add_to_checksum(Checksum sum, std::string_view bytes) {
  if (bytes.empty()) return sum;  // zlib takes a null pointer as a request to start again.
  return crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

template <class T>
std::string_view bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(T)};
}

/// Text that comes from a file, or quotes one, as one short line that is safe for a terminal.
std::string printable_line(std::string_view text) {
  constexpr std::size_t longest = 400;
  std::string line(text.substr(0, longest));
  std::ranges::replace_if(line, [](char c) { return c < ' ' || c > '~'; }, '?');
  return line;
}

/// Notes what there is to write.
class Inventory final : public StateVisitor {
public:
  explicit Inventory(CheckpointHeader& header) : header_(header) {}

  const std::vector<const char*>& contents() const noexcept { return contents_; }

  void number(const std::string& name, double& value) override { header_.numbers[name] = value; }

  void integer(const std::string& name, int& value, int /*least*/, int /*most*/) override {
    header_.numbers[name] = value;
  }

  void array(const std::string& name, void* data, std::size_t bytes) override {
    header_.arrays.emplace_back(name, bytes);
    contents_.push_back(static_cast<const char*>(data));
  }

private:
  CheckpointHeader& header_;
  std::vector<const char*> contents_;
};

void write_array(io::OutputFile& file, const Device& device, const char* data, std::size_t bytes) {
  std::string chunk;
  Checksum sum = 0;
  for (std::size_t first = 0; first < bytes; first += chunk_bytes) {
    chunk.resize(std::min(chunk_bytes, bytes - first));
    device.state().transfer(chunk.data(), data + first, chunk.size());
    sum = add_to_checksum(sum, chunk);
    file.write(chunk);
  }
  file.write(bytes_of(sum));
}

}  // namespace

void write_checkpoint(Stepper& stepper, const std::filesystem::path& path, std::string_view note) {
  require(note.size() <= longest_text, "the note has {} bytes; a checkpoint takes up to {}",
          note.size(), longest_text);
  const System& system = stepper.system();
  CheckpointHeader header{
      {system.options(), stepper.steps(), system.device().kind(), {}, system.state.terms()},
      stepper.start(),
      {},
      {}};
  Inventory inventory(header);
  stepper.save_state(inventory);
  const std::string text = encode(header);
  try {
    decode_header(text);  // A file that would be refused must not replace one that is good.
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("a checkpoint cannot hold this run: {}", error.what()));
  }
  const Preamble preamble{signature, format_version, static_cast<std::uint32_t>(text.size()),
                          static_cast<std::uint32_t>(note.size()),
                          add_to_checksum(add_to_checksum(0, text), note)};
  try {
    io::OutputFile file(path);
    file.write(bytes_of(preamble));
    file.write(text);
    file.write(note);
    for (std::size_t k = 0; k < header.arrays.size(); ++k) {
      write_array(file, system.device(), inventory.contents()[k], header.arrays[k].second);
    }
    file.commit();
  } catch (const std::system_error& error) {
    throw FileError(error.what(), error.code());
  }
}

class CheckpointReader::Impl final : public StateVisitor {
public:
  explicit Impl(const std::filesystem::path& path) : path_(path) {
    std::error_code error;
    file_bytes_ = file_size(path, error);
    if (error) fail_to_read(error);
    file_.open(path, std::ios::binary);
    if (!file_) fail_to_read({errno, std::generic_category()});
    const Preamble preamble = read_preamble();
    naming_damage([&] { read_header(preamble); });
  }

  const CheckpointHeader& header() const noexcept { return header_; }

  void restore(const Device& device, const std::function<void(StateVisitor&)>& make) {
    device_ = &device;
    make(*this);
    naming_damage([&] {
      require(next_array_ == header_.arrays.size(), "it has more arrays than its options call for");
    });
  }

private:
  [[noreturn]] void fail_to_read(std::error_code code) const {
    throw FileError(fmt::format("cannot read {}: {}", path_.string(), code.message()), code);
  }

  template <class Work>
  void naming_damage(const Work& work) const {
    try {
      work();
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(fmt::format("{}: the checkpoint is damaged: {}", path_.string(),
                                        printable_line(error.what())));
    }
  }

  std::string read(std::size_t bytes) {
    std::string text(bytes, '\0');
    if (!file_.read(text.data(), static_cast<std::streamsize>(bytes))) {
      fail_to_read(std::make_error_code(std::errc::io_error));
    }
    return text;
  }

  void require_bytes(std::uint64_t needed) const {
    require(file_bytes_ >= needed, "it is truncated, to {} bytes where {} were expected",
            file_bytes_, needed);
  }

  Preamble read_preamble() {
    const std::string start = read(std::min<std::uint64_t>(file_bytes_, sizeof(Preamble)));
    require(bytes_of(signature).starts_with(std::string_view(start).substr(0, signature.size())),
            "{} is not a checkpoint of slant kgs: it does not start like one", path_.string());
    naming_damage([&] { require_bytes(sizeof(Preamble)); });
    Preamble preamble{};
    std::memcpy(&preamble, start.data(), sizeof(preamble));
    require(preamble.version >= 1 && preamble.version <= format_version,
            "{} has format version {}, and this slant reads version 1 to {}; it is damaged, or "
            "needs a later slant",
            path_.string(), preamble.version, format_version);
    return preamble;
  }

  void read_header(const Preamble& preamble) {
    require(preamble.header_bytes <= longest_text && preamble.note_bytes <= longest_text,
            "its header claims more than the limit of {} bytes", longest_text);
    std::uint64_t expected = sizeof(Preamble) + preamble.header_bytes + preamble.note_bytes;
    require_bytes(expected);
    const std::string text = read(preamble.header_bytes);
    std::string note = read(preamble.note_bytes);
    require(add_to_checksum(add_to_checksum(0, text), note) == preamble.of_texts,
            "its header does not match its checksum");
    header_ = decode_header(text);
    header_.info.note = std::move(note);
    std::string& reason = header_.start.preconditioning.reason;
    reason = printable_line(reason);

    // With psi's size tied to the file's, no header can make a small file take much memory.
    const auto points = static_cast<std::uint64_t>(count_points(header_.info.options));
    require(!header_.arrays.empty(), "it has no arrays");
    for (const auto& [name, bytes] : header_.arrays) {
      require(bytes == points * sizeof(double) || bytes == 2 * points * sizeof(double),
              "its array {} does not fit its grid", name);
      expected += bytes + sizeof(Checksum);
    }
    require_bytes(expected);
    require(file_bytes_ == expected, "it has {} bytes where {} were expected", file_bytes_,
            expected);
  }

  void number(const std::string& name, double& value) override {
    if (const auto found = header_.numbers.find(name); found != header_.numbers.end())
      value = found->second;
  }

  void integer(const std::string& name, int& value, int least, int most) override {
    double stored = value;
    number(name, stored);
    naming_damage([&] {
      require(stored >= least && stored <= most && stored == std::floor(stored),
              "{} is {}, and not from {} to {}", name, stored, least, most);
    });
    value = static_cast<int>(stored);
  }

  void array(const std::string& name, void* data, std::size_t bytes) override {
    naming_damage([&] { read_array(name, data, bytes); });
  }

  void read_array(const std::string& name, void* data, std::size_t bytes) {
    require(next_array_ < header_.arrays.size() &&
                header_.arrays[next_array_] == std::pair(name, std::uint64_t{bytes}),
            "it lacks the array {} that its options call for", name);
    ++next_array_;
    Checksum sum = 0;
    for (std::size_t first = 0; first < bytes; first += chunk_bytes) {
      const std::string chunk = read(std::min(chunk_bytes, bytes - first));
      sum = add_to_checksum(sum, chunk);
      device_->state().transfer(static_cast<char*>(data) + first, chunk.data(), chunk.size());
    }
    require(read(sizeof(sum)) == bytes_of(sum), "its array {} does not match its checksum", name);
  }

  std::filesystem::path path_;
  std::uint64_t file_bytes_ = 0;
  std::ifstream file_;
  CheckpointHeader header_;
  std::size_t next_array_ = 0;
  const Device* device_ = nullptr;
};

CheckpointReader::CheckpointReader(const std::filesystem::path& path)
    : impl_(std::make_unique<Impl>(path)) {}

CheckpointReader::~CheckpointReader() = default;

const CheckpointInfo& CheckpointReader::info() const noexcept {
  return impl_->header().info;
}

const Start& CheckpointReader::start() const noexcept {
  return impl_->header().start;
}

void CheckpointReader::restore(const Device& device,
                               const std::function<void(StateVisitor&)>& make) {
  impl_->restore(device, make);
}

}  // namespace slant::kgs
