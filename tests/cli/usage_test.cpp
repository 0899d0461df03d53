// Help, errors and their exit statuses, signals, and the progress bar.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "process.hpp"
#include "slant/device.hpp"

namespace slant::test {
namespace {

using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::MatchesRegex;
using testing::StartsWith;

const std::string small_run = "kgs --device cpu --grid 16x12 --order 2 --dt 0.02 --steps 3";

/// It draws no warning.
const std::string resolved_run = "kgs --device cpu --problem plane --grid 40x40 --steps 3";

/// It ends only by an error or a signal, so an error shows that the check came before the run.
const std::string endless_run =
    "kgs --device cpu --grid 32x32 --order 2 --dt 0.02 --steps 1000000000000";

void expect_failure(const Outcome& outcome, int status, const std::string& cause) {
  EXPECT_EQ(outcome.status, status);
  EXPECT_EQ(outcome.out, "");
  EXPECT_THAT(outcome.err, StartsWith("slant: "));
  EXPECT_THAT(outcome.err, ContainsRegex(cause));
}

TEST(Usage, VersionIsOneLine) {
  const Outcome outcome = run_slant("--version");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.out, MatchesRegex("slant [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST(Usage, HelpListsCommandsOptionsAndDefaults) {
  EXPECT_THAT(run_slant("--help").out, HasSubstr("kgs"));
  const Outcome outcome = run_slant("kgs --help");
  EXPECT_EQ(outcome.status, 0);
  for (const char* text : {"--problem collision|plane|soliton|cnoidal", "--out DIR", "--json",
                           "--accuracy X", "default 0.02", "default 200", "default 1e-10"}) {
    EXPECT_THAT(outcome.out, HasSubstr(text));
  }
}

TEST(Usage, IterationLimitStopsARunAndNumbersMayHaveAPlusSign) {
  expect_failure(run_slant("kgs --device cpu --grid 32x32 --dt +0.5 --max-iter +2 --precond none"),
                 1, "after 2 iterations");
}

TEST(Usage, BadArgumentsExitWith2AndSayWhy) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "expected a command"},
      {"kgz", "kgz"},
      {"kgs extra", "extra"},
      {"kgs --colour red", "--colour"},
      {"kgs --dt", "--dt"},
      {"kgs --grid 0", "--grid '0': expected at least 5"},
      {"kgs --grid 64x", "--grid '64x': expected 1 to 3 sizes"},
      {"kgs --grid x64", "--grid 'x64'"},
      {"kgs --grid 64xx64", "--grid '64xx64'"},
      {"kgs --grid 1x2x3x4", "--grid '1x2x3x4'"},
      {"kgs --grid 64x-8", "--grid '64x-8'"},
      {"kgs --grid 64.5x64", "--grid '64.5x64'"},
      {"kgs --grid 99999999999999999999x5", "out of range"},
      {"kgs --grid 4x4", "at least 5"},
      {"kgs --grid 8x8x0", "at least 5"},
      {"kgs --dt nan", "--dt 'nan': expected a finite number above 0"},
      {"kgs --dt inf", "--dt 'inf'"},
      {"kgs --dt -0.1", "--dt '-0.1'"},
      {"kgs --dt 0", "--dt '0'"},
      {"kgs --dt 1e999", "out of range"},
      {"kgs --dt 0.1s", "--dt '0.1s'"},
      {"kgs --tol nan", "--tol 'nan'"},
      {"kgs --tol -1", "--tol '-1'"},
      {"kgs --tol 0", "--tol '0'"},
      {"kgs --steps -1", "--steps '-1': expected a whole number"},
      {"kgs --steps 1.5", "--steps '1.5'"},
      {"kgs --steps \"\"", "--steps ''"},
      {"kgs --steps 99999999999999999999", "out of range"},
      {"kgs --max-iter 0", "at least 1"},
      {"kgs --max-iter 3000000000", "out of range"},
      {"kgs --order 3", "--order '3': expected one of 2\\|4"},
      {"kgs --order 0", "--order '0'"},
      {"kgs --order 18", "--order '18'"},
      {"kgs --time-order 0", "--time-order '0': expected one of 2\\|4\\|6"},
      {"kgs --problem vortex", "--problem 'vortex'"},
      {"kgs --boundary open", "--boundary 'open'"},
      {"kgs --solver cg", "--solver 'cg'"},
      {"kgs --device tpu", "--device 'tpu'"},
      {"kgs --format coo", "--format 'coo'"},
      {"kgs --out \"\"", "--out ''"},
      {"kgs --problem plane --boundary dirichlet", "periodic"},
  };
  for (const auto& [arguments, cause] : cases) {
    SCOPED_TRACE(arguments);
    expect_failure(run_slant(arguments), 2, cause);
  }
}

TEST(Failure, ASolveThatCannotConvergeExitsWith1) {
  expect_failure(run_slant(small_run + " --tol 1e-30"), 1, "step 1: ");
}

TEST(Failure, AGridTooLargeExitsWith3AndNamesTheSize) {
  // At 300 bytes a point, the first needs four times the memory that this machine has free.
  const std::string beyond_memory = std::to_string(Device::cpu().available_memory() / 75000);
  for (const std::string& grid :
       {beyond_memory + "x1000", std::string("4294967296x4294967296x5")}) {
    SCOPED_TRACE(grid);
    const Outcome outcome = run_slant("kgs --device cpu --grid " + grid);
    expect_failure(outcome, 3, "[0-9] ?([GTPE]i?B|bytes)");
    EXPECT_LT(outcome.peak_bytes, 200'000'000);
  }
}

TEST(Failure, CudaWithNoGpuExitsWith3WhileAutoSaysThatItTookTheCpu) {
  const Launch no_gpu{.prefix = {"env", "-u", "LD_LIBRARY_PATH", "CUDA_VISIBLE_DEVICES="}};
  expect_failure(run_slant("kgs --grid 8x8 --device cuda", no_gpu), 3, "CUDA|GPU");
  EXPECT_THAT(run_slant("kgs --grid 8x8 --steps 1", no_gpu).out, ContainsRegex("device +cpu\n"));
}

TEST(Failure, AnUnwritableDirectoryExitsWith2BeforeTheRun) {
  const ScratchDirectory directory;
  std::ofstream(directory / "file") << "in the way";
  expect_failure(run_slant(endless_run + out_option(directory / "file")), 2, "file");
  expect_failure(run_slant(endless_run + out_option(directory / "file/below")), 2, "below");

  std::filesystem::create_directory(directory / "fields.png");
  expect_failure(run_slant(endless_run + out_option(directory.path())), 2, "fields.png");
  EXPECT_EQ(files_in(directory.path()), (FileNames{"file", "fields.png"}));
}

Outcome run_on_small_disk(const std::string& arguments, rlim_t bytes) {
  const FileSizeLimit limit(bytes);
  return run_slant(arguments);
}

TEST(Failure, AFullDiskExitsWith3AndKeepsEarlierResults) {
  const ScratchDirectory directory;
  const std::string out = " --overwrite" + out_option(directory.path());
  ASSERT_EQ(run_slant(small_run + out).status, 0);
  const FileNames earlier_files = files_in(directory.path());
  const std::string earlier_psi = read_file(directory / "psi.npy");

  expect_failure(run_on_small_disk(endless_run + out, 4000), 3, "psi.npy");
  EXPECT_EQ(files_in(directory.path()), earlier_files);
  EXPECT_EQ(read_file(directory / "psi.npy"), earlier_psi);

  for (const auto& [arguments, bytes, file] :
       {std::tuple{endless_run, 20000, "diagnostics.csv"},
        std::tuple{std::string("kgs --grid 8x8 --steps 1"), 2000, "fields.png"}}) {
    expect_failure(run_on_small_disk(arguments + out, bytes), 3, file);
    EXPECT_EQ(read_file(directory / "psi.npy"), earlier_psi);
  }
}

TEST(Failure, AFullStandardOutputExitsWith3) {
  expect_failure(run_slant(small_run, {.standard_output = "/dev/full"}), 3, "standard output");
}

void wait_for_files(const ScratchDirectory& directory) {
  for (int tries = 0; tries < 6000 && files_in(directory.path()).empty(); ++tries) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST(Interruption, AnIgnoredHangUpStaysIgnored) {
  const ScratchDirectory directory;
  Process process(
      "kgs --device cpu --grid 32x32 --dt 0.02 --steps 500" + out_option(directory.path()),
      {.prefix = {"env", "--ignore-signal=HUP"}});
  wait_for_files(directory);
  process.send(SIGHUP);
  EXPECT_EQ(process.wait().status, 0);
}

TEST(Progress, ShowsTheTimeLeftOnATerminalAndErasesItself) {
  const Outcome outcome = run_slant(small_run, {.terminal_columns = 100});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.err, ContainsRegex("CPU.*\\[#{10}-{20}\\] 1/3, [0-9]+:[0-9]{2} left"));
  EXPECT_THAT(outcome.err, EndsWith("\r\033[K"));
  EXPECT_THAT(outcome.out, StartsWith("problem"));
}

TEST(Progress, FitsANarrowTerminal) {
  EXPECT_THAT(run_slant(resolved_run, {.terminal_columns = 20}).err,
              MatchesRegex("(\r[^\r]{19}\033\\[K)+\r\033\\[K"));
}

TEST(Progress, IsSilentOnAPipe) {
  const Outcome outcome = run_slant(resolved_run);
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.err, "");
}

}  // namespace
}  // namespace slant::test
