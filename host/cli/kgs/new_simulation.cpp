#include "cli/kgs/new_simulation.hpp"

#include <fmt/core.h>

#include <optional>

#include "cli/kgs/drive.hpp"
#include "cli/progress_bar.hpp"

namespace slant::cli {

kgs::Simulation new_simulation(const Device& device, const Settings& settings,
                               const InputArrays& arrays) {
  constexpr Index ticks = 1000;
  kgs::TrialProgress shown;
  std::optional<ProgressBar> bar;
  // Nothing is written yet, so a signal may end the process at once, as it does by default.
  const auto show = [&](const kgs::TrialProgress& progress) {
    const bool next_trial = !bar || progress.trial != shown.trial;
    shown = progress;
    if (next_trial) {
      bar.emplace(fmt::format("Trial run {}", progress.trial), ticks,
                  [&] { return fmt::format("{:.0f}%", 100 * shown.share); });
    }
    bar->update(static_cast<Index>(progress.share * ticks));
    return Control::proceed;
  };
  return {device,
          library_options(settings),
          {.psi = arrays.fields.psi,
           .phi = arrays.fields.phi,
           .phi_t = arrays.fields.phi_t,
           .potential = arrays.potential,
           .imaginary_potential = arrays.imaginary_potential,
           .mask = arrays.mask,
           .drive = make_drive(device, arrays.drive, settings.drive_function),
           .trial_callback = show}};
}

}  // namespace slant::cli
