// Built-in character arrays are rejected at compile time, since a final null may or may not be data.
#include <hmmkit/hmmkit.hpp>

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "support/catch.hpp"

namespace test_sequences_char_arrays {

using Eigen::MatrixXd;
using Discrete = hmmkit::Discrete<double>;
using Model = hmmkit::Model<double, Discrete>;
using Switched = hmmkit::Model<double, Discrete, hmmkit::SwitchedTransition<double>>;

/// Whether a `T` is accepted in each role that a sequence can have. The first three also take several
/// sequences.
template <class T>
constexpr std::array<bool, 8> accepted_roles{
    (requires(const Model& model, T& value) { hmmkit::viterbi(model, value); }),
    (requires(const std::vector<int>& data, T& value) { hmmkit::constrained(data, value); }),
    (requires(const std::vector<int>& data, T& value) { hmmkit::with_inputs(data, value); }),
    (requires(const std::vector<int>& lengths, T& value) { hmmkit::Sequences{value, lengths}; }),
    (requires(hmmkit::Filter<Model>& filter, T& value) { filter.push(value); }),
    (requires(hmmkit::OnlineViterbi<Model>& decoder, T& value) { decoder.push_block(value); }),
    (requires(hmmkit::FixedLagSmoother<Switched>& smoother, T& value) { smoother.push(0, value); }),
    (requires(const Model& model, const std::vector<int>& data, T& value) {
      hmmkit::path_log_probability(model, data, value);
    })};

template <class... T>
constexpr bool are_rejected = ((accepted_roles<T> == std::array<bool, 8>{}) && ...);
template <class... T>
constexpr bool are_accepted =
    ((accepted_roles<T> == std::array{true, true, true, true, true, true, true, true}) && ...);

static_assert(are_rejected<char[8], const char[8], const wchar_t[8], const char8_t[8], const char16_t[8],
                           const char32_t[8]>);
static_assert(are_rejected<const char*, const char[2][8], const char* [2], std::vector<const char*>,
                           std::array<char[8], 2>, std::span<const char[8]>>);
static_assert(are_accepted<unsigned char[8], const signed char[8], int[8], std::array<char, 8>,
                           std::span<const char>, std::string_view, std::u32string_view>);
static_assert(hmmkit::Batch<std::vector<std::string_view>> && hmmkit::Batch<unsigned char[2][8]>);

TEST_CASE("a string_view of a literal omits its null character and a span of an array reads every element") {
  const Model model{Eigen::VectorXd{{1}}, MatrixXd{{1}},
                    Discrete{MatrixXd{MatrixXd::Constant(1, 128, 1.0 / 128)}}};
  CHECK(hmmkit::viterbi(model, std::string_view{"GATTACA"}).states.size() == 7);
  const char codes[]{2, 1, 0};
  CHECK(hmmkit::viterbi(model, std::span{codes}).states.size() == 3);
}

}  // namespace test_sequences_char_arrays
