// What processes leave for each other in the disk cache, and how they do without a compiler.
#include <array>
#include <cstdio>
#include <future>

#include "generator/scratch_cache.hpp"
#include "support/checks.hpp"
#include "support/devices.hpp"

namespace slant::test {
namespace {

/// What the probe prints, once its product has proved right.
std::string probe() {
  // NOLINTNEXTLINE(bugprone-command-processor): the command is a constant
  FILE* pipe = popen("'" SLANT_PROBE "'", "r");
  if (pipe == nullptr) return "not started";
  std::array<char, 1000> text{};
  const std::size_t length = std::fread(text.data(), 1, text.size(), pipe);
  EXPECT_EQ(pclose(pipe), 0);
  return {text.data(), length};
}

std::string probe_with_nvrtc(const std::string& stand_in) {
  const char* path = std::getenv("LD_LIBRARY_PATH");
  const ScopedVariable first(
      "LD_LIBRARY_PATH", SLANT_STAND_INS "/" + stand_in + (path ? ":" + std::string(path) : ""));
  return probe();
}

class SharedCache : public DeviceTest<> {
protected:
  const ScratchCache cache;
};

TEST_P(SharedCache, TheNextProcessReadsWhatOneCompiledAndMendsItIfCorrupt) {
  EXPECT_EQ(probe(), "generated: compiled");
  EXPECT_EQ(probe(), "generated: read from the disk cache");
  const std::filesystem::path entry = cache.files().at(0);
  std::filesystem::resize_file(entry, std::filesystem::file_size(entry) - 100);
  EXPECT_EQ(probe(), "generated: compiled");
  EXPECT_EQ(probe(), "generated: read from the disk cache");
}

TEST_P(SharedCache, TwoProcessesAtOnceLeaveOneGoodEntry) {
  std::future<std::string> other = std::async(std::launch::async, probe);
  EXPECT_TRUE(probe().starts_with("generated"));
  EXPECT_TRUE(other.get().starts_with("generated"));
  EXPECT_EQ(cache.files().size(), 1U);
  EXPECT_EQ(probe(), "generated: read from the disk cache");
}

TEST_P(SharedCache, AFolderThatCannotBeMadeCostsOnlyTheCompiling) {
  const ScopedVariable folder("SLANT_CACHE_DIR", SLANT_PROBE "/cache");
  EXPECT_EQ(probe(), "generated: compiled");
}

TEST_P(SharedCache, WithoutAWorkingCompilerThePrecompiledKernelServes) {
  EXPECT_EQ(probe_with_nvrtc("failing"),
            "precompiled: compiling failed: slant.cu(1): error: planted");
  EXPECT_TRUE(mentions(probe_with_nvrtc("broken"), {"precompiled: NVRTC is missing", "libnvrtc"}));
  EXPECT_TRUE(cache.files().empty());
}

INSTANTIATE_CASES(Processes, SharedCache, only_gpu);

}  // namespace
}  // namespace slant::test
