#include "io/residual_chart.hpp"

#include <fmt/core.h>

#include <cmath>
#include <optional>

#include "io/drawing.hpp"

namespace slant::io {
namespace {

constexpr int chart_width = 800;
constexpr int chart_height = 440;
constexpr int dash_length = 6;

/// Whole powers of ten around all that is drawn, with one below for zeros if there are any.
Range decades_of(const ResidualHistory& history) {
  Range decades;
  bool has_zero = false;
  const auto take = [&](double residual) {
    has_zero |= residual == 0;
    if (!(residual > 0) || std::isinf(residual)) return;
    decades.low = std::min(decades.low, std::ceil(std::log10(residual)) - 1);
    decades.high = std::max(decades.high, std::ceil(std::log10(residual)));
  };
  for (const Progress& each : history.estimates) take(each.relative_residual);
  take(history.end.relative_residual);
  take(history.tolerance);
  decades.low = std::min(decades.low - (has_zero ? 1 : 0), -1.0);
  decades.high += (decades.high - decades.low) / 40;  // So that the frame hides no line.
  return decades;
}

std::vector<Tick> decade_ticks(Range decades) {
  std::vector<Tick> ticks = round_ticks(decades.low, decades.high, 12);
  std::erase_if(ticks,
                [](const Tick& tick) { return std::abs(std::remainder(tick.value, 1)) > 0.01; });
  for (Tick& tick : ticks) tick.label = tick.value == 0 ? U"1" : U"1e" + tick.label;
  return ticks;
}

class ResidualChart {
public:
  explicit ResidualChart(const ResidualHistory& history)
      : history_(history),
        // From 5, the ticks are whole numbers.
        iterations_{0, std::max(history.end.iteration * 1.02, 5.0)},
        decades_(decades_of(history)),
        ticks_(decade_ticks(decades_)),
        box_{margin + widest_label(ticks_) + label_distance, label_top(history.marks.size()) + gap,
             chart_width, chart_height},
        image_(right_edge() + margin, box_.bottom() + label_distance + 2 * line_height + gap,
               paper) {}

  Image draw() && {
    draw_axes();
    draw_tolerance();
    draw_marks();
    draw_estimates();
    if (const std::optional<Spot> end = point_of(history_.end)) draw_dot(image_, *end, 9, ink);
    return std::move(image_);
  }

private:
  static constexpr std::u32string_view tolerance_label = U"tolerance";

  /// Each mark has a line of its own under the title, so no label covers another.
  static int label_top(std::size_t mark) {
    return margin + gap + static_cast<int>(mark + 1) * line_height;
  }

  int x_of(int iteration) const { return box_.left + iterations_.pixel(iteration, box_.width); }
  int y_of(double decade) const {
    return box_.bottom() - 1 - decades_.pixel(std::max(decade, decades_.low), box_.height);
  }

  std::optional<Spot> point_of(const Progress& progress) const {
    if (!std::isfinite(progress.relative_residual)) return {};
    return Spot{x_of(progress.iteration), y_of(std::log10(progress.relative_residual))};
  }

  int right_edge() const {
    int edge = box_.right() + gap + text_width(tolerance_label);
    for (const ResidualHistory::Mark& mark : history_.marks) {
      edge = std::max(edge, x_of(mark.iteration) + gap + text_width(widened(mark.label)));
    }
    return edge;
  }

  void draw_axes() {
    const int middle = box_.left + box_.width / 2;
    const int count = history_.end.iteration;
    draw_centred(image_, middle, margin,
                 widened(fmt::format("relative residual {:.2g} after {} iteration{}",
                                     std::abs(history_.end.relative_residual), count,
                                     count == 1 ? "" : "s")));
    draw_outline(image_, box_);
    fill(image_, box_, paper);
    for (const Tick& tick : ticks_) {
      fill(image_, {box_.left, y_of(tick.value), box_.width, 1}, grid_colour);
    }
    draw_ticks_left(image_, box_, decades_, ticks_);
    draw_ticks_below(image_, box_, iterations_);
    draw_centred(image_, middle, box_.bottom() + label_distance + line_height, U"iteration");
  }

  void draw_tolerance() {
    const int y = y_of(std::log10(history_.tolerance));
    for (int x = box_.left; x + dash_length <= box_.right(); x += 2 * dash_length) {
      fill(image_, {x, y, dash_length, 2}, tolerance_colour);
    }
    draw_text(image_, box_.right() + gap, y - digit_height / 2, tolerance_label, tolerance_colour);
  }

  void draw_marks() {
    for (std::size_t i = 0; i < history_.marks.size(); ++i) {
      const int x = x_of(history_.marks[i].iteration);
      fill(image_, {x, label_top(i), 1, box_.bottom() - label_top(i)}, mark_colour);
      draw_text(image_, x + gap, label_top(i), widened(history_.marks[i].label), mark_colour);
    }
  }

  void draw_estimates() {
    std::optional<Spot> last;
    for (const Progress& each : history_.estimates) {
      const std::optional<Spot> next = point_of(each);
      if (next) draw_line(image_, last.value_or(*next), *next, estimate_colour);
      last = next;
    }
  }

  const ResidualHistory& history_;
  Range iterations_;
  Range decades_;
  std::vector<Tick> ticks_;
  Box box_;
  Image image_;
};

}  // namespace

Image draw_residuals(const ResidualHistory& history) {
  return ResidualChart(history).draw();
}

}  // namespace slant::io
