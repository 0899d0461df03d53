// Frames, and whose files a run may replace.
#include <unistd.h>

#include <csignal>

#include "kgs_study.hpp"

namespace slant::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

using KgsDirectory = KgsStudy;

TEST_F(KgsDirectory, AFrameIsTheEndOfAShorterRunAndLeavesTheTrajectoryAlone) {
  EXPECT_EQ(number(run_kgs(from_files + "--steps 11 --output-every 5 --out framed"), "frames"), 4);
  FileNames expected;
  for (const std::string step : {"00", "05", "10", "11"}) {
    SCOPED_TRACE(step);
    const std::string stem = "0000000" + step;
    run_kgs(from_files + "--steps " + step + out_option(step));
    expect_same_bits(read_fields("framed/frames/" + stem + '_'), read_fields(step + '/'));
    for (const char* end : {"_psi.npy", "_phi.npy", "_phi_t.npy", ".vti", ".png"}) {
      expected.insert(stem + end);
    }
  }
  EXPECT_EQ(files_in("framed/frames"), expected);
  EXPECT_TRUE(std::ranges::equal(read_png("framed/frames/000000011.png").pixels(),
                                 read_png("framed/fields.png").pixels()));
  EXPECT_EQ(read_file("framed/diagnostics.csv"), read_file("11/diagnostics.csv"));
  EXPECT_THAT(read_file("framed/fields.pvd"),
              ContainsRegex(R"("0".*frames/000000000.vti.*"0.1".*frames/000000005.vti.*)"
                            R"("0.2".*frames/000000010.vti.*"0.22".*frames/000000011.vti)"));
}

TEST_F(KgsDirectory, FramesComeInTheFormatsChosen) {
  run_kgs(from_files + "--steps 0 --output-every 1 --output-formats png --out png");
  EXPECT_EQ(files_in("png/frames"), FileNames{"000000000.png"});
  EXPECT_FALSE(std::filesystem::exists("png/fields.pvd"));
  run_kgs(from_files + "--steps 0 --output-every 1 --output-formats vtk --out vtk");
  EXPECT_EQ(files_in("vtk/frames"), FileNames{"000000000.vti"});
}

TEST_F(KgsDirectory, OverwriteIsNeededAndRemovesOnlyTheEarlierRun) {
  run_kgs(from_files + "--steps 4 --output-every 1 --out .");
  for (const char* name : {"notes.partial", "psi.npy.backup.partial", "frames/5.png"}) {
    write_file(name, "mine");
  }
  expect_refusal(from_files + "--out .", "holds an earlier run.*--overwrite.*--resume \\.");
  save_npy("nan.npy", {12, 10}, std::vector<double>(120, NAN));
  expect_refusal("--psi0 nan.npy --out . --overwrite", "nan.npy");

  run_kgs(from_files + "--steps 1 --out . --overwrite");
  EXPECT_EQ(last_step_in("."), 1);
  EXPECT_EQ(files_in("frames"), FileNames{"5.png"});
  EXPECT_EQ(files_in("."),
            (FileNames{"psi0.npy", "phi0.npy", "rate.npy", "v.npy", "nan.npy", "notes.partial",
                       "psi.npy.backup.partial", "frames", "options-used.toml", "diagnostics.csv",
                       "checkpoint.slant", "psi.npy", "phi.npy", "phi_t.npy", "fields.png"}));
}

TEST_F(KgsDirectory, OverwriteSparesInputsAndFilesThatNoRunWrote) {
  run_kgs(from_files + "--steps 1 --output-every 1 --out run");
  std::filesystem::create_symlink("run/phi.npy", "link.npy");
  for (const std::string input : {"run/psi.npy", "link.npy", "run/frames/000000001_phi.npy"}) {
    expect_refusal("--out run --overwrite --psi0 " + input, input + " is an input");
  }
  write_file("phi.npy", "mine");
  expect_refusal(from_files + "--out . --overwrite", "phi.npy is in the way");
}

TEST_F(KgsDirectory, ADryRunFindsADirectoryThatCannotBeWritten) {
  namespace fs = std::filesystem;
  fs::create_directory("closed");
  fs::permissions("closed", fs::perms::owner_read | fs::perms::owner_exec);
  Launch launch;
  if (geteuid() == 0) launch.prefix = {"setpriv", "--bounding-set=-dac_override"};
  if (run_slant("--version", launch).status != 0) GTEST_SKIP() << "root may write anywhere";

  for (const std::string out : {"closed", "closed/new/run"}) {
    const Outcome outcome = run_slant("kgs --device cpu --dry-run --out " + out, launch);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("cannot write to the directory " + out + ": Permission"));
  }
}

TEST_F(KgsDirectory, ARunHoldsItsDirectoryAndItsRowsCanBeReadMeanwhile) {
  Process process("kgs " + from_files + "--steps 1000000000 --out run");
  wait_for_step("run", 2);
  for (const std::string arguments : {"--grid 8x8 --out run --overwrite", "--resume run"}) {
    const Outcome outcome = run_slant("kgs " + arguments);
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr("another run is writing to run"));
  }
  process.send(SIGKILL);
  EXPECT_EQ(process.wait().signal, SIGKILL);
  EXPECT_EQ(read_csv("run/diagnostics.csv").rows.at(2).at(1), 0.04);
}

TEST_F(KgsDirectory, AnOverwriteThatFailsAtItsFirstStepChangesNothing) {
  run_kgs(from_files + "--steps 4 --output-every 2 --out run");
  const FileNames before = files_in("run");
  expect_refusal(from_files + "--tol 1e-30 --output-every 1 --out run --overwrite",
                 "step 1.*The earlier run in run is as it was", 1);
  EXPECT_EQ(files_in("run"), before);
}

TEST_F(KgsDirectory, AKilledOverwriteKeepsItsFilesIfItsResumeFailsAtOnce) {
  const std::string folder = "run/kgs-run-1.partial";
  run_kgs(from_files + "--steps 1 --out run");
  Process process("kgs " + from_files + "--steps 1000000000 --checkpoint-every 1000000000 " +
                  "--output-every 2 --output-formats npy --out run --overwrite");
  wait_for_step(folder, 3);
  process.send(SIGKILL);
  process.wait();
  const Index reached = last_step_in(folder);

  EXPECT_THAT(run_slant("kgs --resume run --tol 1e-30").err, HasSubstr("holds step 0"));
  EXPECT_EQ(last_step_in(folder), reached);
  EXPECT_TRUE(std::filesystem::exists(folder + "/frames/000000002_psi.npy"));
}

TEST_F(KgsDirectory, AStoppedOverwriteKeepsTheEarlierRunUntilItIsResumedToItsEnd) {
  for (const int signal : {SIGKILL, SIGTERM}) {
    run_kgs(from_files + "--steps 4 --output-every 1 --out run");
    const Contents earlier = contents_of("run");
    const std::string arguments = from_files + "--g 2 --output-every 50 --output-formats npy ";
    for (const char* folder : {"run/kgs-run-1.partial", "run/kgs-run-2.partial"}) {
      Process process("kgs " + arguments + "--steps 1000000000 --out run --overwrite");
      wait_for_step(folder, 3);
      process.send(signal);
      EXPECT_THAT(process.wait().err, HasSubstr(folder));
    }
    for (const auto& [name, bytes] : earlier)
      EXPECT_TRUE(read_file("run/" + name) == bytes) << name;

    const std::string steps =
        "--steps " + std::to_string(last_step_in("run/kgs-run-2.partial") + 2);
    EXPECT_EQ(text(run_kgs("--resume run " + steps), "picture"), "run/fields.png");
    run_kgs(arguments + steps + " --out unbroken");
    expect_same_run("run", "unbroken");
    EXPECT_EQ(files_in("run"), files_in("unbroken"));
    for (const char* name : {"run", "unbroken"}) std::filesystem::remove_all(name);
  }
}

TEST_F(KgsDirectory, AKillWhileTheRunsChangePlacesIsMadeGood) {
  namespace fs = std::filesystem;
  run_kgs(from_files + "--g 2 --steps 3 --output-every 3 --out new");
  for (const std::string folder : {"run/kgs-run-1.partial", "run/kgs-run-1.whole"}) {
    SCOPED_TRACE(folder);
    run_kgs(from_files + "--steps 3 --output-every 3 --out run");
    fs::copy("new", folder, fs::copy_options::recursive);
    if (folder.ends_with("whole")) fs::rename(folder + "/phi.npy", "run/phi.npy");
    run_kgs("--resume run");
    EXPECT_THAT(differing_files(contents_of("run"), contents_of("new")), testing::IsEmpty());
    fs::remove_all("run");
  }
}

TEST_F(KgsDirectory, AReadOnlyResultIsNotReplacedAndOthersKeepTheirMode) {
  namespace fs = std::filesystem;
  run_kgs(from_files + "--steps 2 --out run");
  fs::permissions("run/psi.npy", fs::perms::owner_read);
  for (const std::string& arguments :
       {from_files + "--out run --overwrite", std::string("--resume run")}) {
    expect_refusal(arguments + " --steps 1000000000", "run/psi.npy, which is read-only");
  }
  fs::permissions("run/psi.npy", fs::perms::owner_all);
  run_kgs(from_files + "--steps 3 --out run --overwrite");
  EXPECT_EQ(fs::status("run/psi.npy").permissions(), fs::perms::owner_all);
}

}  // namespace
}  // namespace slant::test
