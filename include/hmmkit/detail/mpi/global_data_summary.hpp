// The properties of the data of all ranks that training needs before its first E-step.
#pragma once

#include <hmmkit/detail/emission/row_layout.hpp>
#include <hmmkit/detail/mpi/communicator.hpp>
#include <hmmkit/detail/training/column_analysis.hpp>

namespace hmmkit::detail {

/// Treats the data of all ranks as one set, in rank order. The constructor is collective.
struct GlobalDataSummary {
  Index first_sequence_index = 0;  ///< the number of sequences on the lower ranks
  TrainingDataSummary summary;
  std::vector<ColumnConstraint> constraints;

  template <LearnableEmission E>
  GlobalDataSummary(Communicator& communicator, const Corpus& local, const E& emission, const Prior& prior)
      : summary{emission, prior} {
    const Corpus::Observed observed = local.count_observed(get_emission_lookback(emission));
    DataSize lower_ranks_size;
    DataSize total_size;
    int rank = 0;
    for (const DataSize& size :
         communicator.all_gather(DataSize{local.size(), local.get_step_count(), observed.step_count,
                                          local.get_total_weight(), observed.weight})) {
      if (rank++ == communicator.get_rank()) lower_ranks_size = total_size;
      total_size += size;
    }
    if (total_size.step_count == 0)
      throw_error<InvalidData>("data: there are no steps to learn from on any rank");
    first_sequence_index = lower_ranks_size.sequence_count;

    TrainingDataSummary local_summary{emission, prior, lower_ranks_size.observed_count};
    local_summary.add_corpus(local);
    std::vector<double> values = local_summary.serialize();
    communicator.all_reduce(values, [&](double* merged, const double* received) {
      TrainingDataSummary combined{emission, prior};
      combined.merge_serialized(merged, {});
      combined.merge_serialized(received, {});
      std::ranges::copy(combined.serialize(), merged);
    });
    summary.merge_serialized(values.data(), total_size);

    ColumnAnalysis analysis{summary, emission};
    ColumnAnalysis verified = analysis;
    if (analysis.needs_verification()) verified.verify_dependences(local);
    for (Index d = 0; d < emission.dimension(); ++d) {
      if (analysis.has_slopes(d) && !communicator.is_true_on_all_ranks(verified.has_slopes(d)))
        analysis.drop_dependence(d);
    }
    constraints = analysis.get_constraints();
  }
};

}  // namespace hmmkit::detail
