// Runs tasks on OpenMP's threads.
#pragma once

#include <exception>
#include <hmmkit/core/execution.hpp>
#include <hmmkit/detail/platform/floating_point_environment.hpp>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace hmmkit::detail {

/// Calls `run_task(task, scratch)` for each task, on up to `thread_count` threads; 0 leaves that to OpenMP.
/// Workers use the caller's rounding and flush modes. If tasks throw, the caller gets the exception of the
/// first.
template <class RunTask>
void run_tasks(Workspace& workspace, [[maybe_unused]] int thread_count, Index task_count,
               const RunTask& run_task) {
  const auto run_on_thread = [&](int thread, Index task) {
    const Scratch::Scope scope{workspace.get_scratch(thread)};
    run_task(task, workspace.get_scratch(thread));
  };
#ifdef _OPENMP
  const int team_size = task_count > 1
                            ? static_cast<int>(std::min<Index>(
                                  thread_count > 0 ? thread_count : omp_get_max_threads(), task_count))
                            : 1;
  if (team_size > 1) {
    workspace.reserve_threads(team_size);
    std::exception_ptr error;
    Index first_failed_task = task_count;
    const FloatingPointEnvironment caller_environment;
#pragma omp parallel num_threads(team_size)
    {
      const ScopedFloatingPointEnvironment environment{caller_environment};
      // A static schedule gives each thread the same tasks on every call, so a workspace stops growing.
#pragma omp for schedule(static, 1) nowait
      for (Index task = 0; task < task_count; ++task) {
        try {
          run_on_thread(omp_get_thread_num(), task);
        } catch (...) {
#pragma omp critical(hmmkit_first_error)
          if (task < first_failed_task) {
            first_failed_task = task;
            error = std::current_exception();
          }
        }
      }
    }
    if (error) std::rethrow_exception(error);
    return;
  }
#endif
  for (Index task = 0; task < task_count; ++task) run_on_thread(0, task);
}

}  // namespace hmmkit::detail
