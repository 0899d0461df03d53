// slant-sim COMMAND [ARG ...]: runs a command with the simulator as its CUDA runtime.
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>
#include <string_view>

namespace {

constexpr const char* usage =
    "usage: slant-sim COMMAND [ARG ...]\n"
    "Runs COMMAND, and whatever it starts, against a simulated H100 with every check on.\n";

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) {
    std::fputs(usage, stderr);
    return 2;
  }
  if (const std::string_view first = argv[1]; first == "-h" || first == "--help") {
    std::fputs(usage, stdout);
    return 0;
  }

  std::error_code error;
  const auto prefix = std::filesystem::read_symlink("/proc/self/exe", error).parent_path();
  const auto folder = (prefix / "../lib/simulator").lexically_normal();
  // Without this check the command would quietly get the real runtime.
  if (!std::filesystem::exists(folder / "libcudart.so.13", error)) {
    std::fprintf(stderr, "slant-sim: there is no libcudart.so.13 in %s\n", folder.c_str());
    return 3;
  }
  std::string path = folder.string();
  if (const char* inherited = std::getenv("LD_LIBRARY_PATH"); inherited && *inherited != '\0') {
    path.append(":").append(inherited);
  }
  setenv("LD_LIBRARY_PATH", path.c_str(), 1);

  execvp(argv[1], argv + 1);
  const int reason = errno;
  std::fprintf(stderr, "slant-sim: cannot run %s: %s\n", argv[1], std::strerror(reason));
  return reason == ENOENT ? 127 : 126;
}
