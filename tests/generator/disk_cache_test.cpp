#include "select/generator/disk_cache.hpp"

#include <gtest/gtest.h>
#include <unistd.h>

#include <chrono>
#include <fstream>
#include <iterator>
#include <thread>

#include "generator/scratch_cache.hpp"

namespace slant::test {
namespace {

namespace fs = std::filesystem;
using detail::DiskCache;
using detail::KernelCode;

class KernelFiles : public testing::Test {
protected:
  bool holds(const std::string& key) const {
    const std::optional<KernelCode> found = cache.find(key);
    if (!found) return false;
    EXPECT_EQ(found->cubin, code.cubin);
    EXPECT_EQ(found->ptx, code.ptx);
    return true;
  }

  const ScratchCache scratch;
  const DiskCache cache{scratch.path()};
  const KernelCode code{std::string("\177ELF\0machine code", 17), ".version 9.0"};
};

TEST_F(KernelFiles, GiveBackWhatWasStoredUnderThatKeyAlone) {
  EXPECT_FALSE(holds("key"));
  cache.store("key", code);
  EXPECT_TRUE(holds("key"));
  EXPECT_FALSE(holds("kez"));
}

TEST_F(KernelFiles, AnEntryUnderAnotherKeysNameIsAMiss) {
  cache.store("key", code);
  const fs::path first = scratch.files().at(0);
  cache.store("kez", code);
  for (const fs::path& file : scratch.files()) {
    if (file != first) fs::rename(file, first);
  }
  EXPECT_FALSE(holds("key"));
}

TEST_F(KernelFiles, AnyChangedByteOrLostEndIsAMissUntilStoredAgain) {
  cache.store("key", code);
  const fs::path file = scratch.files().at(0);
  std::ifstream in(file);
  const std::string whole(std::istreambuf_iterator<char>(in), {});
  for (std::size_t i = 0; i < whole.size(); ++i) {
    std::string changed = whole;
    changed[i] ^= 0x10;
    std::ofstream(file) << changed;
    EXPECT_FALSE(holds("key")) << "byte " << i;
    std::ofstream(file) << whole.substr(0, i);
    EXPECT_FALSE(holds("key")) << i << " bytes";
  }
  cache.store("key", code);
  EXPECT_TRUE(holds("key"));
}

TEST_F(KernelFiles, AFolderInAnEntrysPlaceIsAMiss) {
  cache.store("key", code);
  const fs::path file = scratch.files().at(0);
  fs::remove(file);
  fs::create_directory(file);
  cache.store("key", code);
  EXPECT_FALSE(holds("key"));
  EXPECT_EQ(scratch.files().size(), 1U);
}

TEST_F(KernelFiles, AReadOnlyFolderStillServes) {
  cache.store("old", code);
  fs::permissions(scratch.files().at(0), fs::perms{0444});
  fs::permissions(scratch.path(), fs::perms{0555});
  const uid_t user = geteuid();
  constexpr uid_t nobody = 65534;  // Permissions do not bind root.
  ASSERT_EQ(seteuid(user == 0 ? nobody : user), 0);
  cache.store("new", code);
  EXPECT_FALSE(holds("new"));
  EXPECT_TRUE(holds("old"));
  ASSERT_EQ(seteuid(user), 0);
  fs::permissions(scratch.path(), fs::perms::owner_all);
}

TEST_F(KernelFiles, TheFolderIsMadePrivateOrDoneWithout) {
  DiskCache(scratch.path() / "a" / "b").store("key", code);
  EXPECT_EQ(fs::status(scratch.path() / "a" / "b").permissions(), fs::perms::owner_all);

  std::ofstream(scratch.path() / "file") << "in the way";
  for (const fs::path& folder : {scratch.path() / "file" / "b", fs::path()}) {
    DiskCache(folder).store("key", code);
    EXPECT_FALSE(DiskCache(folder).find("key"));
  }
}

TEST_F(KernelFiles, ReadersNeverSeeAnEntryHalfWritten) {
  cache.store("key", code);
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int round = 0; round < 100; ++round) {
        cache.store("key", code);
        ASSERT_TRUE(holds("key"));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(scratch.files().size(), 1U);
}

TEST_F(KernelFiles, TheLeastUsedEntriesGoAndOtherFilesStay) {
  std::ofstream(scratch.path() / "notes") << "not slant's";
  cache.store("used", code);
  cache.store("unused", code);
  for (const fs::path& file : scratch.files()) {
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::hours(1));
  }
  EXPECT_TRUE(holds("used"));
  for (int i = 1; i < DiskCache::max_entries; ++i) cache.store(std::to_string(i), code);
  EXPECT_TRUE(holds("used"));
  EXPECT_FALSE(holds("unused"));
  EXPECT_TRUE(fs::exists(scratch.path() / "notes"));
}

TEST(KernelFolder, FollowsTheEnvironment) {
  using Value = std::optional<std::string>;
  const auto folder = [](const Value& own, const Value& xdg, const Value& home) {
    const ScopedVariable variables[] = {
        {"SLANT_CACHE_DIR", own}, {"XDG_CACHE_HOME", xdg}, {"HOME", home}};
    return DiskCache::default_folder();
  };
  EXPECT_EQ(folder("/own", "/xdg", "/home"), "/own");
  EXPECT_EQ(folder("", "/xdg", "/home"), "");
  EXPECT_EQ(folder({}, "/xdg", "/home"), "/xdg/slant");
  EXPECT_EQ(folder({}, "relative", "/home"), "/home/.cache/slant");
  EXPECT_EQ(folder({}, {}, {}), "");
}

}  // namespace
}  // namespace slant::test
