// Baum-Welch training on data that is distributed over MPI ranks.
#pragma once

#include <hmmkit/baum_welch.hpp>
#include <hmmkit/detail/mpi/fingerprint.hpp>
#include <hmmkit/detail/mpi/global_data_summary.hpp>

namespace hmmkit::detail {

/// Replaces each rank's statistics by those of all ranks.
template <class Sum>
void all_reduce_statistics(Communicator& communicator, Sum& log_likelihood, const Counts<Sum>& counts) {
  const Index state_count = counts.emission.rows();
  const Index column_count = counts.emission.cols();
  const std::array parts{std::span<Sum>{&log_likelihood, 1}, counts.initial, counts.transitions,
                         counts.visits,
                         std::span{counts.emission.data(), counts.emission.data(column_count)}};
  std::vector<Sum> buffer;
  for (const std::span<Sum> part : parts) buffer.insert(buffer.end(), part.begin(), part.end());
  // The values before this offset are additive. The emission's layout merges the others.
  const Index emission_offset = std::ssize(buffer) - state_count * column_count;
  communicator.all_reduce(buffer, [&](Sum* local, const Sum* received) {
    std::transform(local, local + emission_offset, received, local, std::plus{});
    if (column_count == 0) return;
    counts.layout->template pool<Sum>({local + emission_offset, state_count, column_count, state_count},
                                      {received + emission_offset, state_count, column_count, state_count});
  });
  const Sum* next = buffer.data();
  for (const std::span<Sum> part : parts) next = std::ranges::copy_n(next, std::ssize(part), part.begin()).in;
}

/// As `train`, with the data of all ranks.
template <LearnableModel M, Data D>
Fit<M> train_distributed(Communicator& communicator, const M& model, const D& data,
                         BaumWelchOptions options) {
  constexpr std::type_identity<typename M::Emission::Observation> observation;
  communicator.check_equal<InvalidModel>(
      compute_fingerprint(model), "the ranks start from different models; use mpi::broadcast to copy one");
  communicator.check_equal<InvalidOption>(
      compute_fingerprint(options),
      "the ranks have different options; only weights, labels, progress and execution may differ");
  if (!communicator.is_true_on_all_ranks(!options.progress)) {
    options.progress = [&communicator, callback = options.progress](const Progress& progress) {
      return communicator.is_true_on_all_ranks(!callback || callback(progress));
    };
  }

  Corpus corpus{observation, data};
  corpus.attach_annotations(options.weights, options.labels, model.states());
  resolve_missing_codes(corpus, model.emission());
  const CorpusOf<DataElement<D>> local_data{corpus};
  const GlobalDataSummary global{communicator, corpus, model.emission(), options.prior};
  const Updater<M> updater{model, options, global.summary, global.constraints};

  const auto run_e_step = [&](Statistics<M>& statistics, const M& current, bool is_last,
                              const Execution& execution) {
    try {
      if (corpus.get_step_count() > 0) BaumWelchStep{}(statistics, current, local_data, is_last, execution);
    } catch (const ImpossibleSequence& error) {
      throw error.offset_sequence(global.first_sequence_index);
    }
    if (corpus.get_step_count() == 0 && !is_last) statistics = make_zero_statistics(current);
    all_reduce_statistics(communicator, statistics.log_likelihood,
                          is_last ? decltype(make_counts_view(statistics)){} : make_counts_view(statistics));
  };
  return train_with_expectation_step<M>(model, updater, options, global.summary.get_size(),
                                        Acceleration::none, run_e_step);
}

}  // namespace hmmkit::detail
