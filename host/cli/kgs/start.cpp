#include "cli/kgs/start.hpp"

#include "cli/interruption.hpp"
#include "cli/kgs/footprint.hpp"
#include "cli/kgs/new_simulation.hpp"
#include "cli/kgs/options_file.hpp"
#include "cli/kgs/recorded_inputs.hpp"
#include "cli/kgs/run_report.hpp"
#include "cli/kgs/time_loop.hpp"

namespace slant::cli {
namespace {

/// `directory` is null for a run without files, and `recorded` for a new run.
void run_from_step_0(RunDirectory* directory, const Settings* recorded, Settings settings,
                     InputFiles& files) {
  const Device device = open_device(settings.device);
  settings.device = choice_of(device.kind());
  const Footprint footprint{files.terms(), files.bytes()};
  if (settings.dry_run) print_report(dry_run_report(device, settings, footprint), settings.json);
  if (directory) {
    recorded ? directory->require_resumable(settings.named_inputs())
             : directory->require_free(settings.named_inputs(), settings.overwrite);
    record_text(settings, directory->path());  // Refuses what it cannot record.
  }
  if (settings.dry_run) return;

  require_room(device, settings, footprint);
  InputArrays arrays = files.read();
  kgs::Simulation simulation = new_simulation(device, settings, arrays);
  take_choices(settings, simulation.options());
  RunTotals totals = initial_totals(simulation);
  if (directory && recorded) require_recorded_inputs(*directory, *recorded, arrays, totals.first);
  const InputChecksums checksums = checksums_of(arrays);
  warn_of_changed_inputs(settings, checksums);
  settings.checksums = checksums;
  arrays = {};

  defer_interruptions();
  if (directory) {
    recorded ? directory->remove_partial_files()
             : directory->begin_run(settings.named_inputs(), settings.overwrite);
    directory->with_resume_advice([&] {
      RunOutput output(*directory, settings);
      watch_accuracy(simulation, totals);
      if (recorded) output.move_end(*recorded);
      output.start(simulation, totals);
      run_to_end(simulation, settings.steps, totals, &output);
    });
  } else {
    watch_accuracy(simulation, totals);
    run_to_end(simulation, settings.steps, totals, nullptr);
  }
  print_report(run_report(simulation, directory, totals), settings.json);
}

}  // namespace

void start_run(const Settings& settings, InputFiles& files) {
  if (!settings.out) return run_from_step_0(nullptr, nullptr, settings, files);
  RunDirectory directory(*settings.out);
  run_from_step_0(&directory, nullptr, settings, files);
}

void start_again(RunDirectory& directory, const Settings& recorded, const Settings& settings) {
  InputFiles files(settings);
  const GivenOption recorded_grid{"grid", "", directory / run_file::record};
  files.grid(&recorded_grid);  // Refuses a file of another shape.
  run_from_step_0(&directory, &recorded, settings, files);
}

}  // namespace slant::cli
