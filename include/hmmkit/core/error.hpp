// The exceptions of the library.
#pragma once

#include <hmmkit/core/types.hpp>
#include <hmmkit/detail/core/error_message.hpp>
#include <stdexcept>

namespace hmmkit {

/// The base class of every exception that the library throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Invalid model parameters.
class InvalidModel : public Error {
 public:
  using Error::Error;
};

/// Data with an invalid shape or value.
class InvalidData : public Error {
 public:
  using Error::Error;
};

/// An option outside its range.
class InvalidOption : public Error {
 public:
  using Error::Error;
};

/// A file or stream that could not be read or written.
class FileError : public Error {
 public:
  using Error::Error;
};

/// A sequence of probability zero, passed to a call that needs a possible path.
class ImpossibleSequence : public Error {
 public:
  enum class Cause {
    step,           ///< Every path has probability zero at `step()`.
    final_weights,  ///< Every otherwise possible path ends in a state whose final weight is 0.
  };

  ImpossibleSequence(Index sequence, Index step, Cause cause = Cause::step)
      : Error{detail::format_text(
            "sequence ", sequence, " has probability zero: ",
            cause == Cause::step
                ? "no path gets past step "
                : "the final weights are 0 for every state that is possible at its last step, step ",
            step)},
        sequence_{sequence},
        step_{step},
        cause_{cause} {}

  [[nodiscard]] Index sequence() const noexcept { return sequence_; }
  /// The first step at which every path has probability zero, or the last step for `Cause::final_weights`.
  [[nodiscard]] Index step() const noexcept { return step_; }
  [[nodiscard]] Cause get_cause() const noexcept { return cause_; }

  /// The same error, for data in which `sequence_count` other sequences come first.
  [[nodiscard]] ImpossibleSequence offset_sequence(Index sequence_count) const {
    return {sequence_count + sequence_, step_, cause_};
  }

 private:
  Index sequence_;
  Index step_;
  Cause cause_;
};

}  // namespace hmmkit
