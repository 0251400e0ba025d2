// How a call is run: its threads and its temporary memory. Neither changes a bit of any result.
#pragma once

#include <hmmkit/core/scratch.hpp>
#include <hmmkit/detail/core/tuning.hpp>

namespace hmmkit {

/// Temporary memory that consecutive calls can share. Once it has served a call, it serves the same call
/// again without allocating. Its members other than the default constructor are for the library.
class Workspace {
 public:
  Workspace() : Workspace{detail::Tuning{}} {}
  explicit Workspace(detail::Tuning tuning) : tuning_{tuning} {}

  [[nodiscard]] detail::Tuning get_tuning() const { return tuning_; }

  void reserve_threads(int thread_count) {
    while (std::ssize(worker_scratches_) + 1 < thread_count)
      worker_scratches_.push_back(std::make_unique<Scratch>());
  }
  /// `thread` is 0 or below a count passed to `reserve_threads`.
  [[nodiscard]] Scratch& get_scratch(int thread = 0) & {
    return thread == 0 ? caller_scratch_ : *worker_scratches_[thread - 1];
  }

 private:
  Scratch caller_scratch_;
  detail::CheckedVector<std::unique_ptr<Scratch>> worker_scratches_;
  detail::Tuning tuning_;
};

/// The last argument of every algorithm.
struct Execution {
  int threads = 0;                 ///< The maximum thread count; 0 leaves it to OpenMP. Without OpenMP, one.
  Workspace* workspace = nullptr;  ///< Memory to reuse; if null, the call allocates its own.
};

}  // namespace hmmkit
