// Training on several machines. Needs MPI; docs/mpi.md describes it.
#pragma once

#include <hmmkit/detail/platform/push_macros.hpp>

#include <hmmkit/baum_welch.hpp>
#include <hmmkit/detail/mpi/communicator.hpp>
#include <hmmkit/detail/mpi/packing.hpp>
#include <hmmkit/detail/mpi/training.hpp>

/// These calls are collective: every rank of the communicator makes them, and all return or all throw.
namespace hmmkit::mpi {

/// The result of `hmmkit::baum_welch` on the sequences of all ranks, in rank order. A rank may have none.
/// The options `weights`, `labels`, `progress` and `execution` are local to each rank; the others and the
/// model must be the same on all. A callback that cancels on one rank stops them all.
template <LearnableModel M, Data D>
  requires ConstantModel<M>
[[nodiscard]] Fit<M> baum_welch(const M& model, const D& data, MPI_Comm communicator,
                                const BaumWelchOptions& options = {}) {
  detail::Communicator duplicate{communicator};
  return duplicate.run_collective([&] { return detail::train_distributed(duplicate, model, data, options); });
}

/// Calls `make()` only on the rank `root`, and returns a bit-identical copy of its model on every rank.
/// A user's policy needs a `Form`.
template <std::invocable Make, AnyModel M = std::remove_cvref_t<std::invoke_result_t<Make>>>
[[nodiscard]] M broadcast(Make make, MPI_Comm communicator, int root = 0) {
  detail::Communicator duplicate{communicator};
  return duplicate.run_collective([&] {
    if (root < 0 || root >= duplicate.get_rank_count()) {
      detail::throw_error<InvalidOption>("root is ", root, ", but there are ", duplicate.get_rank_count(),
                                         " ranks");
    }
    duplicate.check_equal<InvalidOption>(static_cast<std::uint64_t>(root),
                                         "the ranks have different values of root");
    std::string bytes = duplicate.get_rank() == root ? detail::pack_model(make()) : "";
    duplicate.broadcast_bytes(bytes, root);
    return detail::unpack_model<M>(bytes);
  });
}

}  // namespace hmmkit::mpi

#include <hmmkit/detail/platform/pop_macros.hpp>
