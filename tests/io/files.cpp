#include "files.hpp"

#include <png.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace slant::test {

ScratchDirectory::ScratchDirectory() {
  std::string name = std::filesystem::temp_directory_path() / "slant-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::system_error(errno, std::generic_category());
  path_ = name;
}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

FileSizeLimit::FileSizeLimit(rlim_t bytes) : earlier_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
  getrlimit(RLIMIT_FSIZE, &earlier_limit_);
  const rlimit limit{bytes, earlier_limit_.rlim_max};
  setrlimit(RLIMIT_FSIZE, &limit);
}

FileSizeLimit::~FileSizeLimit() {
  setrlimit(RLIMIT_FSIZE, &earlier_limit_);
  std::signal(SIGXFSZ, earlier_handler_);
}

FileNames files_in(const std::filesystem::path& directory) {
  FileNames names;
  for (const auto& entry : std::filesystem::directory_iterator(directory)) {
    names.insert(entry.path().filename());
  }
  return names;
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path.string());
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void write_file(const std::filesystem::path& path, const std::string& contents) {
  if (!(std::ofstream(path, std::ios::binary) << contents << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

std::filesystem::path folder_from(const char* variable) {
  const char* folder = std::getenv(variable);
  if (folder == nullptr) throw std::runtime_error(std::string(variable) + " is not set");
  return folder;
}

std::vector<std::map<std::string, std::string>> read_tsv(const std::filesystem::path& path) {
  std::istringstream lines(read_file(path));
  std::string header;
  std::getline(lines, header);
  std::vector<std::map<std::string, std::string>> rows;
  for (std::string line; std::getline(lines, line);) {
    std::istringstream names(header);
    std::istringstream cells(line);
    auto& row = rows.emplace_back();
    for (std::string name; std::getline(names, name, '\t');) std::getline(cells, row[name], '\t');
  }
  return rows;
}

NpyFile read_npy(const std::filesystem::path& path) {
  const std::string bytes = read_file(path);
  const auto byte = [&](std::size_t i) -> std::size_t { return bytes.at(i) & 0xff; };
  const std::size_t data_start = 10 + byte(8) + 256 * byte(9);
  if (!bytes.starts_with("\x93NUMPY") || byte(6) != 1 || byte(7) != 0 || data_start % 64 != 0 ||
      byte(data_start - 1) != '\n') {
    throw std::runtime_error(path.string() + " is not a NumPy file");
  }
  const std::string dict = bytes.substr(10, data_start - 10);
  return {dict.substr(0, dict.find_last_not_of(" \n") + 1), bytes.substr(data_start)};
}

CsvFile read_csv(const std::filesystem::path& path) {
  std::istringstream lines(read_file(path));
  CsvFile csv;
  std::getline(lines, csv.header);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream cells(line);
    std::vector<double>& row = csv.rows.emplace_back();
    for (std::string cell; std::getline(cells, cell, ',');) {
      char* rest = nullptr;
      row.push_back(std::strtod(cell.c_str(), &rest));
      if (cell.empty() || *rest != '\0') throw std::runtime_error("not a number: " + cell);
    }
  }
  return csv;
}

io::Image read_png(const std::filesystem::path& path) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  if (!png_image_begin_read_from_file(&png, path.c_str())) throw std::runtime_error(png.message);
  png.format = PNG_FORMAT_RGB;
  std::vector<io::Colour> pixels(std::size_t{png.width} * png.height);
  if (!png_image_finish_read(&png, nullptr, pixels.data(), 0, nullptr)) {
    throw std::runtime_error(png.message);
  }
  io::Image image(static_cast<int>(png.width), static_cast<int>(png.height), {});
  auto pixel = pixels.begin();
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) image.set(x, y, *pixel++);
  }
  return image;
}

}  // namespace slant::test
