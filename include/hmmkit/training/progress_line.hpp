// A progress callback that prints to a stream.
#pragma once

#include <hmmkit/detail/training/progress_printer.hpp>
#include <hmmkit/training/options.hpp>
#include <memory>
#include <ostream>

namespace hmmkit {

/// A callback that redraws one line, at most ten times a second. When its last copy is destroyed, it prints
/// the final progress and a newline. `stream` must outlive it.
inline ProgressCallback progress_line(std::ostream& stream) {
  return [line = std::make_shared<detail::ProgressPrinter>(stream)](const Progress& progress) {
    line->update_progress(progress);
    return true;
  };
}

}  // namespace hmmkit
