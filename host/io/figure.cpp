#include "io/figure.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numbers>
#include <string>

#include "io/drawing.hpp"

namespace slant::io {
namespace {

/// A box that is more slender than this is stretched to it.
constexpr int most_slender = 4;

/// The phase fades to white below this share of the scale of |ψ|.
constexpr double faint_share = 0.1;

constexpr int plot_width = 2 * panel_pixels;
constexpr int plot_height = panel_pixels / 2;
constexpr int title_bottom = margin + 2 * line_height + gap;

/// Labels of values change from run to run, so they get the room of the longest that there can be.
constexpr std::u32string_view longest_label = U"-1.5e-300";

struct Quantity {
  std::u32string_view name;
  double Slice::Values::* value;
  ColourMap map;
  Range range;
};

/// |ψ|, its phase and φ. A field that is all zero gets a scale to 1.
std::array<Quantity, 3> quantities_on(const Extent& scale) {
  const auto unless_empty = [](Range range, Range otherwise) {
    return std::max(-range.low, range.high) < std::numeric_limits<double>::min() ? otherwise
                                                                                 : range;
  };
  constexpr double pi = std::numbers::pi;
  return {{{U"|ψ|", &Slice::Values::magnitude, ColourMap::sequential,
            unless_empty({0, scale.psi}, {0, 1})},
           {U"phase of ψ", &Slice::Values::phase, ColourMap::cyclic, {-pi, pi}},
           {U"φ", &Slice::Values::phi, ColourMap::diverging,
            unless_empty({scale.phi_low, scale.phi_high}, {-1, 1})}}};
}

Colour colour_of(const Quantity& quantity, const Slice::Values& values) {
  return colour_at(quantity.map, quantity.range.share(values.*quantity.value));
}

std::optional<Colour> shown_colour(const Slice::Cell& cell, const Quantity& quantity,
                                   Range magnitudes) {
  if (!cell) return {};
  const Colour colour = colour_of(quantity, *cell);
  if (quantity.map != ColourMap::cyclic) return colour;
  return mixed(paper, colour, magnitudes.share(cell->magnitude) / faint_share);
}

/// Stripes, which no field can be mistaken for.
Colour outside_colour(int x, int y) {
  return (x + y) % 8 < 2 ? Colour{110, 110, 110} : Colour{150, 150, 150};
}

/// Each point is drawn as a cell around it.
Range axis_range(const kgs::Axis& axis) {
  const double low = axis.first - axis.spacing / 2;
  return {low, low + static_cast<double>(axis.points) * axis.spacing};
}

int cell_under(int pixel, int pixels, int cells) {
  return (2 * pixel + 1) * cells / (2 * pixels);
}

/// Video encoders want even sides.
Image blank_figure(int width, int height, const std::string& title) {
  Image image(width + width % 2, height + height % 2, paper);
  draw_centred(image, image.width() / 2, margin, widened(title));
  return image;
}

void draw_plane(Image& image, const Box& box, const Slice& slice, const Quantity& quantity,
                Range magnitudes) {
  draw_outline(image, box);
  std::vector<std::optional<Colour>> row(slice.cells_x());
  for (int y = 0, row_y = -1; y < box.height; ++y) {
    if (const int cell_y = cell_under(y, box.height, slice.cells_y()); cell_y != row_y) {
      row_y = cell_y;
      for (int x = 0; x < slice.cells_x(); ++x) {
        row[x] = shown_colour(slice.at(x, row_y), quantity, magnitudes);
      }
    }
    for (int x = 0; x < box.width; ++x) {
      image.set(box.left + x, box.bottom() - 1 - y,
                row[cell_under(x, box.width, slice.cells_x())].value_or(outside_colour(x, y)));
    }
  }
}

int side_pixels(double share) {
  return static_cast<int>(std::lround(panel_pixels * std::clamp(share, 1.0 / most_slender, 1.0)));
}

/// The first quantity is |ψ|.
Image draw_planes(const Slice& slice, std::span<const Quantity> quantities, Range x, Range y,
                  std::u32string_view y_name, double aspect, const std::string& title) {
  const int width = side_pixels(aspect);
  const int height = side_pixels(1 / aspect);
  const std::vector<Tick> y_ticks = fitting_ticks(y, height, true);

  // A label may be centred on either end of an axis or a scale.
  const int overhang =
      std::max(text_width(longest_label), widest_label(fitting_ticks(x, width, false))) / 2;
  const int y_axis_width = text_width(y_name) + gap + widest_label(y_ticks) + label_distance;
  const int before = std::max(y_axis_width, overhang);
  const int pitch = before + panel_pixels + overhang + gap;
  const int x_name_top = title_bottom + height + label_distance + text_height;
  const int bar_top = x_name_top + line_height;
  const bool stretched = std::max(aspect, 1 / aspect) > most_slender * 1.01;
  Image image = blank_figure(margin + static_cast<int>(quantities.size()) * pitch,
                             bar_top + bar_height + label_distance + digit_height + margin,
                             stretched ? title + ", not to scale" : title);

  int left = margin + before;
  for (const Quantity& quantity : quantities) {
    const int middle = left + panel_pixels / 2;
    const Box box{middle - width / 2, title_bottom, width, height};
    draw_centred(image, middle, box.top - line_height, quantity.name);
    draw_plane(image, box, slice, quantity, quantities[0].range);
    draw_ticks_below(image, box, x);
    draw_ticks_left(image, box, y, y_ticks);
    draw_centred(image, middle, x_name_top, U"x");
    draw_text(image, box.left - y_axis_width, box.top + (height - text_height) / 2, y_name, ink);
    draw_colour_bar(image, {left, bar_top, panel_pixels, bar_height}, quantity.map, quantity.range);
    left += pitch;
  }
  return image;
}

/// `shade`, unless it is null, colours the area between the curve and 0.
void draw_plot(Image& image, const Box& box, const Slice& slice, Range x, const Quantity& quantity,
               const Quantity* shade) {
  const double room = quantity.range.high / 25 - quantity.range.low / 25;
  const Range range{quantity.range.low - room, quantity.range.high + room};
  const auto height_of = [&](double value) {
    return box.bottom() - 1 - range.pixel(value, box.height);
  };
  draw_centred(image, box.left + box.width / 2, box.top - line_height, quantity.name);
  draw_outline(image, box);
  fill(image, box, paper);
  fill(image, {box.left, height_of(0), box.width, 1}, grid_colour);
  draw_ticks_below(image, box, x);
  draw_ticks_left(image, box, range, fitting_ticks(range, box.height, true));

  for (int column = 0; column < box.width; ++column) {
    const int index = cell_under(column, box.width, slice.cells_x());
    const Slice::Cell cell = slice.at(index, 0);
    if (!cell) {
      for (int y = box.top; y < box.bottom(); ++y) {
        image.set(box.left + column, y, outside_colour(column, y));
      }
    } else if (shade) {
      // Up to the line, which runs from the middle of this cell to that of the nearer one beside
      // it.
      const double off_middle = (column + 0.5) * slice.cells_x() / box.width - (index + 0.5);
      const int beside = std::clamp(off_middle < 0 ? index - 1 : index + 1, 0, slice.cells_x() - 1);
      const int top = height_of(std::lerp((*cell).*quantity.value,
                                          slice.at(beside, 0).value_or(*cell).*quantity.value,
                                          std::abs(off_middle)));
      fill(image, {box.left + column, top, 1, height_of(0) - top}, colour_of(*shade, *cell));
    }
  }
  std::optional<Spot> last;
  for (int index = 0; index < slice.cells_x(); ++index) {
    std::optional<Spot> next;
    if (const Slice::Cell cell = slice.at(index, 0)) {
      next = {box.left + cell_under(index, slice.cells_x(), box.width),
              height_of((*cell).*quantity.value)};
      draw_line(image, last.value_or(*next), *next, ink);
    }
    last = next;
  }
}

Image draw_plots(const Slice& slice, const Extent& scale, Range x, const std::string& title) {
  const auto [magnitude, phase, phi] = quantities_on(scale);
  const int side = margin + text_width(longest_label) + label_distance;
  const Box upper{side, title_bottom, plot_width, plot_height};
  const Box lower{side, upper.bottom() + label_distance + 2 * line_height, plot_width, plot_height};
  const int x_name_top = lower.bottom() + label_distance + text_height;
  const Box bar{side + plot_width / 4, x_name_top + line_height, plot_width / 2, bar_height};
  Image image = blank_figure(plot_width + 2 * side,
                             bar.bottom() + label_distance + digit_height + margin, title);
  draw_plot(image, upper, slice, x, magnitude, &phase);
  draw_plot(image, lower, slice, x, phi, nullptr);
  draw_centred(image, image.width() / 2, x_name_top, U"x");
  draw_text(image, bar.left - 2 * gap - text_width(phase.name), bar.top, phase.name, ink);
  draw_colour_bar(image, bar, phase.map, phase.range);
  return image;
}

std::string figure_title(std::span<const kgs::Axis> axes, double time) {
  std::string title = fmt::format("t = {:.10g}", time);
  if (axes.size() == 3) {
    const kgs::Axis& z = axes[2];
    const Index middle = z.points / 2;
    const double place = z.first + static_cast<double>(middle) * z.spacing;
    title +=
        fmt::format(", middle plane z = {:.6g}", std::abs(place / z.spacing) < 1e-6 ? 0 : place);
  }
  return title;
}

}  // namespace

Extent scale_for(Extent extent, std::size_t axes) {
  if (axes > 1) extent.include({0, -extent.phi_high, -extent.phi_low});
  return extent;
}

Image draw_fields(const Slice& slice, std::span<const kgs::Axis> axes, double time,
                  const Extent& scale) {
  const std::string title = figure_title(axes, time);
  if (axes.size() == 1) return draw_plots(slice, scale, axis_range(axes[0]), title);
  const double aspect = static_cast<double>(axes[0].points) / static_cast<double>(axes[1].points) *
                        (axes[0].spacing / axes[1].spacing);
  return draw_planes(slice, quantities_on(scale), axis_range(axes[0]), axis_range(axes[1]), U"y",
                     aspect, title);
}

Image draw_space_time(const Slice& slice, const kgs::Axis& space, const kgs::Axis& time) {
  const auto [magnitude, phase, phi] = quantities_on(scale_for(slice.extent(), 2));
  return draw_planes(slice, std::array{magnitude, phi}, axis_range(space), axis_range(time), U"t",
                     1, "space and time");
}

}  // namespace slant::io
