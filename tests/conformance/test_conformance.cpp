// The library against 60-digit reference results. To run one case: test_conformance -c NAME
#include <hmmkit/core/error.hpp>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <type_traits>
#include <vector>

#include "case.hpp"
#include "support/any_model.hpp"
#include "support/catch.hpp"
#include "support/deviation.hpp"
#include "support/problem.hpp"
#include "support/reference.hpp"
#include "support/thrown.hpp"
#include "support/tunings.hpp"

namespace test_conformance {

using namespace support;
using conformance::Case;
using conformance::Expected;
using Selection = std::vector<Index>;

constexpr std::size_t case_count = 68;
/// Enough sequences to fill the lanes of any processor. Vector registers do not hold long double.
template <class Scalar>
constexpr std::size_t large_batch_size = std::is_same_v<Scalar, long double> ? 9 : 64;

/// Checks a model of one case on selections of the case's sequences.
class Checker {
 public:
  Checker(const Case& test_case, const AnyModel& model, bool in_float)
      : case_(&test_case),
        model_(&model),
        in_float_(in_float),
        tolerance_(in_float ? conformance::Tolerance{2e-4L, 2e-3L} : test_case.tolerance),
        reference_(test_case.parameters, test_case.data) {}

  void check_individually() const {
    std::vector<Data> parts;
    for (const Index sequence : repeat_sequences(1)) {
      INFO("sequence " << sequence << " alone");
      check({sequence});
      parts.push_back(case_->data.select({sequence}));
    }
    check_em_step(parts);
  }

  /// All the sequences, repeated until there are at least `size`. Repetition does not change the EM step.
  void check_as_batch(std::size_t size) const {
    const Selection selection = repeat_sequences(size);
    if (selection.size() == 1) return;
    INFO("a batch of " << selection.size());
    check(selection);
    check_em_step({case_->data.select(selection)});
  }

 private:
  [[nodiscard]] Selection repeat_sequences(std::size_t size) const {
    Selection selection;
    while (selection.size() < size) {
      for (Index s = 0; s < case_->data.count(); ++s) selection.push_back(s);
    }
    return selection;
  }

  [[nodiscard]] const Expected& get_expected(Index sequence) const {
    return case_->expected[static_cast<std::size_t>(sequence)];
  }

  [[nodiscard]] Vector gather(const Selection& selection, Real Expected::* field) const {
    std::vector<Real> values;
    for (const Index sequence : selection) values.push_back(get_expected(sequence).*field);
    return make_column(values);
  }

  void check(Selection selection) const {
    check_likelihoods(selection);
    const auto impossible = [&](Index s) { return get_expected(s).log_likelihood == -infinity; };
    if (const auto first = std::ranges::find_if(selection, impossible); first != selection.end()) {
      check_impossible_errors(case_->data.select(selection), first - selection.begin());
      std::erase_if(selection, impossible);
    }
    if (selection.empty()) return;
    check_posterior(selection);
    check_viterbi(selection);
  }

  void check_likelihoods(const Selection& selection) const {
    const Data data = case_->data.select(selection);
    const Vector log_likelihoods = gather(selection, &Expected::log_likelihood);
    REQUIRE(compute_deviation(model_->log_likelihoods(data), log_likelihoods) <= tolerance_.log_likelihood);
    REQUIRE(compute_deviation(model_->log_likelihood(data), log_likelihoods.sum()) <=
            tolerance_.log_likelihood);
  }

  void check_impossible_errors(const Data& data, Index first_impossible) const {
    const auto get_error_sequence = [](const auto& call) {
      return static_cast<Index>(capture_exception<hmmkit::ImpossibleSequence>(call).sequence());
    };
    REQUIRE(get_error_sequence([&] { return model_->posterior(data); }) == first_impossible);
    REQUIRE(get_error_sequence([&] { return model_->viterbi(data); }) == first_impossible);
    REQUIRE(get_error_sequence([&] { return model_->expectation(data); }) == first_impossible);
  }

  void check_posterior(const Selection& selection) const {
    const Data data = case_->data.select(selection);
    const Table posterior = model_->posterior(data);
    const Real total = gather(selection, &Expected::log_likelihood).sum();
    REQUIRE(compute_deviation(posterior.log_likelihood, total) <= tolerance_.log_likelihood);
    REQUIRE(posterior.values.rows() == data.steps.rows());
    Index start = 0;
    for (const Index sequence : selection) {
      for (const auto& [step, probabilities] : get_expected(sequence).posterior) {
        const Deviation posterior_row =
            compute_deviation(posterior.values.row(start + step), probabilities.transpose());
        if (posterior_row <= tolerance_.posterior) continue;
        FAIL("posterior of sequence " << sequence << " from row " << start << ", step " << step << ": "
                                      << posterior_row);
      }
      start += case_->data.length(sequence);
    }
  }

  void check_viterbi(const Selection& selection) const {
    const Data data = case_->data.select(selection);
    const Path path = model_->viterbi(data);
    const Vector best = gather(selection, &Expected::best_log_probability);
    REQUIRE(compute_deviation(path.log_probabilities, best) <= tolerance_.log_likelihood);
    REQUIRE(compute_deviation(path.log_probability, best.sum()) <= tolerance_.log_likelihood);
    REQUIRE(std::ssize(path.states) == data.steps.rows());
    auto start = path.states.begin();
    for (const Index sequence : selection) {
      INFO("path of sequence " << sequence << " from row " << start - path.states.begin());
      check_path(sequence, {start, start + case_->data.length(sequence)});
      start += case_->data.length(sequence);
    }
  }

  /// Where several paths are best, or nearly so in float, any of them is accepted.
  void check_path(Index sequence, const std::vector<int>& states) const {
    const Expected& expected = get_expected(sequence);
    if (states == expected.best_path) return;
    if (!in_float_ && !expected.best_path.empty()) {
      FAIL("the path first differs at step "
           << std::ranges::mismatch(states, expected.best_path).in1 - states.begin());
    }
    std::vector<int> padded(static_cast<std::size_t>(case_->data.steps.rows()));
    std::ranges::copy(states, padded.begin() + case_->data.start(sequence));
    const Real true_score = reference_.path_log_probabilities(padded)(sequence);
    REQUIRE(compute_deviation(true_score, expected.best_log_probability) <= tolerance_.log_likelihood);
  }

  void check_em_step(const std::vector<Data>& parts) const {
    if (in_float_ || !case_->em_step) return;
    const Parameters& expected = *case_->em_step;
    const Parameters next = model_->em_step(parts);
    constexpr Real unit = 1e-300L;
    REQUIRE(compute_deviation(next.initial, expected.initial, unit) <= tolerance_.em_step);
    REQUIRE(compute_deviation(next.transition, expected.transition, unit) <= tolerance_.em_step);
    REQUIRE(compute_deviation(next.final_weights, expected.final_weights, unit) <= tolerance_.em_step);
    REQUIRE(compute_deviation(next.symbol_probabilities, expected.symbol_probabilities, unit) <=
            tolerance_.em_step);
    for (Index state = 0; state < expected.means.rows(); ++state) {
      INFO("state " << state);
      REQUIRE(compute_gaussian_deviation(next, expected, state) <= tolerance_.em_step);
    }
  }

  const Case* case_;
  const AnyModel* model_;
  bool in_float_;
  conformance::Tolerance tolerance_;
  Reference reference_;
};

template <class Scalar>
void check_cases(Storage storage, const std::vector<Tuning>& tunings,
                 const std::vector<Tuning>& large_batch_tunings) {
  constexpr bool in_float = std::is_same_v<Scalar, float>;
  REQUIRE(conformance::get_cases().size() >= case_count);
  for (const Case& test_case : conformance::get_cases()) {
    if (in_float && !test_case.supports_float) continue;
    DYNAMIC_SECTION(test_case.name) {
      const auto model = make_model<Scalar>(test_case.parameters, storage);
      const Checker checker{test_case, *model, in_float};
      for (const Tuning& tuning : tunings) {
        INFO(format_tuning(tuning));
        model->set_tuning(tuning);
        checker.check_individually();
        checker.check_as_batch(1);
      }
      for (const Tuning& tuning : large_batch_tunings) {
        INFO(format_tuning(tuning));
        model->set_tuning(tuning);
        checker.check_as_batch(large_batch_size<Scalar>);
      }
    }
  }
}

TEST_CASE("conformance cases pass in double with dense transitions") {
  check_cases<double>(Storage::dense, make_all_tunings(), make_unchunked_tunings());
}

TEST_CASE("conformance cases pass in double with sparse transitions") {
  check_cases<double>(Storage::sparse, make_all_tunings(), {{}});
}

TEST_CASE("conformance cases pass in float with dense transitions") {
  check_cases<float>(Storage::dense, make_all_tunings(), make_unchunked_tunings());
}

TEST_CASE("conformance cases pass in float with sparse transitions") {
  check_cases<float>(Storage::sparse, make_all_tunings(), {{}});
}

TEST_CASE("conformance cases pass in long double with dense transitions") {
  check_cases<long double>(Storage::dense, {{}, {.chunk_length = 23, .overlap = 9}}, {{}});
}

TEST_CASE("conformance cases pass in long double with sparse transitions") {
  check_cases<long double>(Storage::sparse, {{}, {.chunk_length = 5, .overlap = 0}}, {});
}

}  // namespace test_conformance
