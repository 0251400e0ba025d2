// The implementation of `baum_welch_batches`.
#pragma once

#include <hmmkit/detail/training/learner.hpp>

namespace hmmkit::detail {

/// Calls `visit(corpus)` for each batch, with sequence indices that run across batches. Returns the total
/// step count.
template <LearnableModel M, class R, class Visit>
Index for_each_batch(const M& model, R& batches, const Visit& visit) {
  Index batch_index = 0;
  Index sequence_count = 0;
  Index step_count = 0;
  for (const auto& batch : batches) {
    Corpus corpus{std::type_identity<typename M::Emission::Observation>{}, batch};
    corpus.set_first_sequence(sequence_count);
    try {
      corpus.attach_annotations({}, {}, model.states(), get_input_column_count(model));
      visit(corpus);
    } catch (const ImpossibleSequence& error) {
      throw error.offset_sequence(sequence_count);
    } catch (const InvalidData& error) {
      throw_error<InvalidData>("batch ", batch_index, ", ", error.what());
    }
    ++batch_index;
    sequence_count += corpus.size();
    step_count += corpus.get_step_count();
  }
  return step_count;
}

template <LearnableModel M, class R>
Fit<M> train_on_batches(const M& model, R& batches, const BaumWelchOptions& options) {
  using Element = DataElement<std::remove_cvref_t<std::ranges::range_reference_t<R>>>;
  TrainingDataSummary summary{model.emission(), options.prior};
  const Index step_count = for_each_batch(model, batches, [&](Corpus& corpus) {
    resolve_missing_codes(corpus, model.emission());
    summary.add_corpus(corpus);
  });
  if (step_count == 0) throw_error<InvalidData>("data: there are no steps to learn from");
  ColumnAnalysis analysis{summary, model.emission()};
  if (analysis.needs_verification()) {
    for_each_batch(model, batches, [&](const Corpus& corpus) { analysis.verify_dependences(corpus); });
  }

  const auto step = [&](Statistics<M>& result, const M& current, bool /*is_last*/,
                        const Execution& execution) {
    result = {};
    Statistics<M> batch_statistics;
    const Index read_count = for_each_batch(model, batches, [&](const Corpus& corpus) {
      compute_expected_statistics(batch_statistics, current, CorpusOf<Element>{corpus}, execution);
      result += batch_statistics;
    });
    if (read_count != step_count) {
      throw_error<InvalidData>("batches has ", read_count, " steps in a later pass; expected ", step_count,
                               ", as in the first pass");
    }
  };
  return train_with_expectation_step<M>(model, {model, options, summary, analysis.get_constraints()}, options,
                                        summary.get_size(), Acceleration::none, step);
}

}  // namespace hmmkit::detail
