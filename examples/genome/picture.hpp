// Draws a segmented genome as SVG. The records lie end to end and are summarised column by column, so the
// file stays small for any length and any number of records.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "../common/svg.hpp"
#include "../common/text.hpp"
#include "segments.hpp"

namespace genome {

using examples::counted;
using examples::Svg;

class Picture {
 public:
  Picture(Svg& svg, const Genome& genome, const States& states)
      : svg_(svg), genome_(genome), states_(states), size_(std::ssize(genome.bases)) {}

  /// `segments` must partition the genome, in order.
  void draw(const std::vector<Segment>& segments) {
    draw_legend();
    draw_gc_content();
    draw_states(segments);
    draw_records();
    draw_positions();
  }

 private:
  static constexpr double left = Svg::left, width = Svg::width;
  static constexpr double curve_top = 90, curve_bottom = 270, band_top = 285, band_bottom = 335;
  static constexpr std::string_view gc_colour = "#d55e00", at_colour = "#0072b2", unknown_colour = "#bbb";

  static std::string percent(double share) { return std::to_string(std::lround(100 * share)) + '%'; }

  std::string_view colour(int state) const { return states_.is_gc_rich(state) ? gc_colour : at_colour; }
  double x_of(std::int64_t position) const {
    return left + width * static_cast<double>(position) / static_cast<double>(size_);
  }

  /// Calls visit(begin, end) for `count` nearly equal windows of the genome.
  void for_each_window(std::int64_t count, auto visit) const {
    for (std::int64_t window = 0; window < count; ++window) {
      visit(size_ * window / count, size_ * (window + 1) / count);
    }
  }

  void draw_legend() {
    double x = left + 460;
    const auto entry = [&](std::string_view fill, const std::string& label) {
      svg_.rectangle(x, 36, 12, 12, fill);
      svg_.text(x + 17, 46, "", label);
      x += 160;
    };
    for (const int state : {0, 1}) {
      entry(colour(state), std::string(states_.name(state)) + " (" + percent(states_.share(state)) + " G+C)");
    }
    if (Composition(genome_.bases).known < size_) entry(unknown_colour, "unknown base");
  }

  void draw_gc_content() {
    std::vector<Svg::Point> points;  // x and the share of G+C, which is NaN in a gap
    auto [low, high] = std::ranges::minmax(states_.gc_share);
    const std::int64_t windows = std::clamp<std::int64_t>(size_ / 200, 1, 450);
    for_each_window(windows, [&](std::int64_t begin, std::int64_t end) {
      const Composition window({genome_.bases.begin() + begin, genome_.bases.begin() + end});
      points.push_back({x_of((begin + end) / 2), window.known > 0 ? window.gc_share() : std::nan("")});
    });
    for (const auto& [x, share] : points) {
      low = std::fmin(low, share);
      high = std::fmax(high, share);
    }
    const int lowest = std::min(static_cast<int>(10 * low), 9);
    const int highest = std::min(static_cast<int>(10 * high), 9) + 1;
    const auto y_of = [&](double share) {
      return curve_bottom - (curve_bottom - curve_top) * (10 * share - lowest) / (highest - lowest);
    };

    svg_.text(left, curve_top - 10, "",
              "G+C in windows of " + counted(static_cast<std::size_t>(size_ / windows), "base"));
    for (int tenth = lowest; tenth <= highest; ++tenth) {
      svg_.rectangle(left, y_of(tenth / 10.0), width, 1, "#e4e4e4");
      svg_.text(left - 8, y_of(tenth / 10.0) + 4, Svg::flush_right, percent(tenth / 10.0));
    }
    for (const int state : {0, 1})
      svg_.rectangle(left, y_of(states_.share(state)), width, 1.5, colour(state));
    for (Svg::Point& point : points) point.y = y_of(point.y);
    svg_.curve(points);
  }

  /// Each column stacks the shares of its bases that are GC-rich, AT-rich and unknown.
  void draw_states(const std::vector<Segment>& segments) {
    svg_.text(left - 8, (band_top + band_bottom) / 2 + 4, Svg::flush_right, "state");
    auto segment = segments.begin();
    std::size_t segment_begin = 0;
    for_each_window(
        std::min(size_, static_cast<std::int64_t>(width)), [&](std::int64_t begin, std::int64_t end) {
          constexpr std::array colours{gc_colour, at_colour, unknown_colour};
          std::array<double, colours.size()> counts{};
          for (auto i = static_cast<std::size_t>(begin); i < static_cast<std::size_t>(end); ++i) {
            if (i == segment_begin + segment->bases.size()) {
              segment_begin = i;
              ++segment;
            }
            const std::optional<int> state = genome_.bases[i] == unknown ? std::nullopt : segment->state;
            ++counts[!state ? 2 : states_.is_gc_rich(*state) ? 0 : 1];
          }
          const double x = std::round(x_of(begin));
          double y = band_top;
          for (std::size_t kind = 0; kind < counts.size(); ++kind) {
            const double height = (band_bottom - band_top) * counts[kind] / static_cast<double>(end - begin);
            if (height > 0) svg_.rectangle(x, y, std::round(x_of(end)) - x, height, colours[kind]);
            y += height;
          }
        });
  }

  /// Underlines the records wide enough to see, and names those wide enough for a label.
  void draw_records() {
    constexpr double character_width = 8;
    svg_.rectangle(left, band_bottom + 28, width, 3, "#ddd");
    std::int64_t begin = 0;
    for (std::size_t record = 0; record < genome_.names.size(); ++record) {
      const double x = x_of(begin);
      begin += genome_.lengths[record];
      const double room = x_of(begin) - x;
      if (room >= 6) svg_.rectangle(x + 1, band_bottom + 28, room - 2, 3, "#777");
      if (room >= 6 * character_width) {
        const auto limit = static_cast<std::size_t>(room / character_width) - 1;
        svg_.text(x + room / 2, band_bottom + 46, Svg::centred, genome_.names[record], limit);
      }
    }
  }

  void draw_positions() {
    std::int64_t step = 1;
    while (size_ / step > 50) step *= 10;
    if (size_ / step > 10) step *= size_ / step > 20 ? 5 : 2;
    const auto [unit, unit_name] = step >= 1'000'000 ? std::pair{1'000'000, " Mb"}
                                   : step >= 1000    ? std::pair{1000, " kb"}
                                                     : std::pair{1, ""};
    for (std::int64_t position = 0; position <= size_; position += step) {
      svg_.rectangle(x_of(position), band_bottom, 1, 5, "#333");
      svg_.text(x_of(position), band_bottom + 18, Svg::centred, std::to_string(position / unit) + unit_name);
    }
  }

  Svg& svg_;
  const Genome& genome_;
  States states_;
  std::int64_t size_;
};

}  // namespace genome
