// The state that the copies of a `progress_line` callback share.
#pragma once

#include <chrono>
#include <hmmkit/training/options.hpp>
#include <ostream>

namespace hmmkit::detail {

class ProgressPrinter {
 public:
  explicit ProgressPrinter(std::ostream& stream) : stream_{stream} {}
  ProgressPrinter(const ProgressPrinter&) = delete;
  ProgressPrinter& operator=(const ProgressPrinter&) = delete;
  ~ProgressPrinter() {
    try {
      if (width_ > 0) draw_line("\n");
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): an output failure is not fatal
    }
  }

  void update_progress(const Progress& progress) {
    progress_ = progress;
    const auto now = std::chrono::steady_clock::now();
    if (now < next_draw_time_) return;
    next_draw_time_ = now + redraw_interval;
    draw_line("");
  }

 private:
  /// Limits the cost of output when iterations are fast.
  static constexpr std::chrono::milliseconds redraw_interval{100};

  void draw_line(const char* terminator) {
    std::string line = format_text(
        progress_.states > 0 ? format_text(progress_.states, progress_.states > 1 ? " states, " : " state, ")
                             : "",
        "iteration ", progress_.iteration, ": log-likelihood ", progress_.log_likelihood);
    if (progress_.partial) line += " on part of the data";
    if (progress_.candidates > 1) line += format_text(", ", progress_.candidates, " candidates");
    width_ = std::max(width_, line.size());
    line.resize(width_, ' ');
    stream_ << '\r' << line << terminator << std::flush;
  }

  std::ostream& stream_;
  Progress progress_;
  std::chrono::steady_clock::time_point next_draw_time_{};
  std::size_t width_ = 0;
};

}  // namespace hmmkit::detail
