#include "io/drawing.hpp"

namespace slant::io {

std::u32string widened(const std::string& ascii) {
  return {ascii.begin(), ascii.end()};
}

int widest_label(std::span<const Tick> ticks) {
  int widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, text_width(tick.label));
  return widest;
}

std::vector<Tick> fitting_ticks(Range range, int pixels, bool stacked) {
  std::vector<Tick> outer;
  for (int intervals = 8; intervals > 0; --intervals) {
    std::vector<Tick> ticks = round_ticks(range.low, range.high, intervals);
    if (ticks.size() < 2) break;
    const int pitch = range.pixel(ticks[1].value, pixels) - range.pixel(ticks[0].value, pixels);
    if (pitch >= (stacked ? text_height : widest_label(ticks)) + gap) return ticks;
    if (outer.empty()) outer = {ticks.front(), ticks.back()};
  }
  return outer;
}

void fill(Image& image, const Box& box, Colour colour) {
  for (int y = box.top; y < box.bottom(); ++y) {
    for (int x = box.left; x < box.right(); ++x) image.set(x, y, colour);
  }
}

void draw_dot(Image& image, Spot centre, int size, Colour colour) {
  fill(image, {centre.x - size / 2, centre.y - size / 2, size, size}, colour);
}

void draw_line(Image& image, Spot from, Spot to, Colour colour) {
  const int steps = std::max({std::abs(to.x - from.x), std::abs(to.y - from.y), 1});
  for (int step = 0; step <= steps; ++step) {
    draw_dot(image,
             {from.x + (to.x - from.x) * step / steps, from.y + (to.y - from.y) * step / steps}, 2,
             colour);
  }
}

void draw_outline(Image& image, const Box& box) {
  fill(image, {box.left - 1, box.top - 1, box.width + 2, box.height + 2}, ink);
}

void draw_centred(Image& image, int middle, int top, std::u32string_view text) {
  draw_text(image, middle - text_width(text) / 2, top, text, ink);
}

void draw_ticks_below(Image& image, const Box& box, Range range) {
  for (const Tick& tick : fitting_ticks(range, box.width, false)) {
    const int x = box.left + range.pixel(tick.value, box.width);
    fill(image, {x, box.bottom(), 1, tick_length}, ink);
    draw_centred(image, x, box.bottom() + label_distance, tick.label);
  }
}

void draw_ticks_left(Image& image, const Box& box, Range range, std::span<const Tick> ticks) {
  for (const Tick& tick : ticks) {
    const int y = box.bottom() - 1 - range.pixel(tick.value, box.height);
    fill(image, {box.left - tick_length, y, tick_length, 1}, ink);
    draw_text(image, box.left - label_distance - text_width(tick.label), y - digit_height / 2,
              tick.label, ink);
  }
}

void draw_colour_bar(Image& image, const Box& box, ColourMap map, Range range) {
  draw_outline(image, box);
  for (int x = 0; x < box.width; ++x) {
    fill(image, {box.left + x, box.top, 1, box.height}, colour_at(map, x / (box.width - 1.0)));
  }
  draw_ticks_below(image, box, range);
}

}  // namespace slant::io
