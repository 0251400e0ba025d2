// Draws each column of a series over the colours of its states. Rows that share a pixel are summarised, so
// the file stays small for any length.
#pragma once

#include <hmmkit/inference/runs.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <ostream>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "../common/svg.hpp"
#include "series.hpp"

namespace regimes {

using examples::counted;
using examples::Svg;

class Plot {
 public:
  static constexpr int most_states = 12;

  /// `means` has a row per state and a column per chosen column.
  Plot(const Series& series, const std::vector<int>& path, const Eigen::MatrixXd& means)
      : series_{series},
        path_{path},
        means_{means},
        slots_{std::min(path.size(), static_cast<std::size_t>(Svg::width))} {}

  void draw(std::ostream& out, std::string_view title) const {
    Svg svg{out, static_cast<int>(top_of(series_.dimension())) + 10, title,
            counted(path_.size(), "row") + ", " + counted(static_cast<std::size_t>(means_.rows()), "state") +
                ", " + counted(hmmkit::runs(path_).size() - 1, "change") +
                ". The coloured lines are the states' means."};
    for (int state = 0; state < means_.rows(); ++state) {
      svg.rectangle(Svg::left + 75 * state, 58, 12, 12, colour(state));
      svg.text(Svg::left + 75 * state + 17, 68, "", "state " + std::to_string(state));
    }
    for (std::size_t chosen = 0; chosen < series_.dimension(); ++chosen) draw_panel(svg, chosen);
    draw_labels(svg);
  }

 private:
  static constexpr double height = 170;  // of a panel
  static constexpr double strip = 10;    // of full colour, below it
  static constexpr double none = std::numeric_limits<double>::quiet_NaN();

  static double top_of(std::size_t panel) { return 104 + (height + strip + 36) * static_cast<double>(panel); }
  static std::string colour(int state) {
    constexpr std::array<const char*, most_states> colours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                           "#e6b800", "#6a3d9a", "#56b4e9", "#8c510a",
                                                           "#99cc00", "#e7298a", "#00ced1", "#666666"};
    return colours.at(static_cast<std::size_t>(state));
  }

  /// The least of 1, 2, 5, 10, 20 and so on, in any power of ten, that is at least `size`.
  static double round_step(double size) {
    const double power = std::pow(10, std::floor(std::log10(size)));
    return power * (size <= power ? 1 : size <= 2 * power ? 2 : size <= 5 * power ? 5 : 10);
  }

  std::size_t first_row(std::size_t slot) const { return path_.size() * slot / slots_; }
  double x_of(double slot) const { return Svg::left + Svg::width * slot / static_cast<double>(slots_); }

  /// The commonest state in each slot.
  std::vector<int> slot_states() const {
    std::vector<int> states;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      std::array<std::size_t, most_states> counts{};
      for (std::size_t row = first_row(slot); row < first_row(slot + 1); ++row)
        ++counts.at(static_cast<std::size_t>(path_[row]));
      states.push_back(static_cast<int>(std::ranges::max_element(counts) - counts.begin()));
    }
    return states;
  }

  /// The lowest and the highest value in each slot.
  std::vector<Svg::Point> extremes(std::size_t chosen) const {
    std::vector<Svg::Point> points;
    for (std::size_t slot = 0; slot < slots_; ++slot) {
      double low = none;
      double high = none;
      for (std::size_t row = first_row(slot); row < first_row(slot + 1); ++row) {
        low = std::fmin(low, series_.get_value(row, chosen));
        high = std::fmax(high, series_.get_value(row, chosen));
      }
      points.push_back({x_of(static_cast<double>(slot) + 0.5), low});
      if (high > low) points.push_back({points.back().x, high});
    }
    return points;
  }

  void draw_panel(Svg& svg, std::size_t chosen) const {
    std::vector<Svg::Point> points = extremes(chosen);
    const auto means = means_.col(static_cast<Eigen::Index>(chosen));
    double low = means.minCoeff();
    double high = means.maxCoeff();
    for (const auto& [x, value] : points) {
      low = std::fmin(low, value);
      high = std::fmax(high, value);
    }
    const double margin = high - low > std::abs(high) * 1e-12 ? (high - low) / 20 : 1 + std::abs(high) / 20;
    low -= margin;
    high += margin;
    const double top = top_of(chosen);
    const auto y_of = [&](double value) { return top + height * (high - value) / (high - low); };

    svg.text(Svg::left, top - 8, R"(font-weight="bold")", series_.get_name(chosen));
    for (const auto& [state, begin, end] : hmmkit::runs(slot_states())) {
      const double x = std::round(x_of(static_cast<double>(begin)));
      const double wide = std::round(x_of(static_cast<double>(end))) - x;
      svg.rectangle(x, top, wide, height, colour(state), 0.2);
      svg.rectangle(x, top + height, wide, strip, colour(state));
      svg.rectangle(x, y_of(means(state)) - 1.5, wide, 3, colour(state));
    }
    const double step = round_step((high - low) / 6);
    for (auto tick = std::llround(std::ceil(low / step)); static_cast<double>(tick) * step <= high; ++tick) {
      const double value = static_cast<double>(tick) * step;
      std::ostringstream number;
      number.precision(10);
      number << value;
      svg.rectangle(Svg::left - 5, y_of(value), 5, 1, "#333");
      svg.text(Svg::left - 8, y_of(value) + 4, Svg::flush_right, number.str());
    }
    for (Svg::Point& point : points) point.y = y_of(point.y);
    svg.curve(points);
  }

  void draw_labels(Svg& svg) const {
    const double bottom = top_of(series_.dimension() - 1) + height + strip;
    const auto rows = static_cast<double>(path_.size());
    const auto step = static_cast<std::size_t>(round_step(std::max(rows / 7, 1.0)));
    for (std::size_t row = series_.label ? 0 : step - 1; row < path_.size(); row += step) {
      const double x = Svg::left + Svg::width * (static_cast<double>(row) + 0.5) / rows;
      svg.rectangle(x, bottom, 1, 5, "#333");
      svg.text(x, bottom + 18, x > 940 ? Svg::flush_right : Svg::centred, series_.get_label(row), 19);
    }
    svg.text(Svg::left + Svg::width / 2, bottom + 38, Svg::centred,
             series_.label ? series_.header[*series_.label] : "row");
  }

  const Series& series_;
  const std::vector<int>& path_;
  const Eigen::MatrixXd& means_;
  std::size_t slots_;  // a row each, or a pixel
};

}  // namespace regimes
