// A type-erased view of training data with their weights, labels and inputs.
#pragma once

#include <cassert>
#include <hmmkit/detail/binding/annotations.hpp>
#include <hmmkit/detail/core/span.hpp>

namespace hmmkit::detail {

/// A view of the caller's sequences, or of parts of them. A sequence of weight zero has length 0.
class Corpus {
 public:
  struct WeightedSequence {
    StridedView<std::byte> elements;  // strides are in elements, not bytes
    double weight;
  };

  template <class Observation, Data D>
  Corpus(std::type_identity<Observation>, const D& data) : annotations_{collect_annotations(data)} {
    for_each_sequence(data, [&]<class Element>(const StridedView<Element>& sequence) {
      element_size_ = sizeof(Element);
      read_element_ = read_element<Observation, Element>;
      if constexpr (sizeof(Element) < sizeof(int) && !std::same_as<Element, bool> &&
                    (std::unsigned_integral<Element> || std::same_as<Element, char>)) {
        missing_code_ = to_observation<int>(missing_as<Element>);
      }
      add_sequence({erase_element_type(sequence), 1}, step_count_);
    });
  }

  /// Attaches a weight for each sequence, if there are any, and labels, which must outlive the corpus.
  void attach_annotations(std::span<const double> weights, const AllowedStates& labels, Index state_count,
                          Index input_columns = 0) {
    annotations_.add_annotation(labels);
    origins_.push_back(step_count_);
    annotations_.check_compatible(state_count, input_columns, origins_);
    origins_.pop_back();

    if (!weights.empty() && weights.size() != sequences_.size()) {
      throw_error<InvalidOption>("weights has ", std::ssize(weights), " entries, but there are ", size(),
                                 " sequences");
    }
    if (!weights.empty()) {
      has_weights_ = true;
      const Corpus unweighted = *this;
      clear_sequences();
      for (Index s = 0; s < unweighted.size(); ++s) {
        WeightedSequence sequence = unweighted.get_sequence(s);
        sequence.weight = Span{weights}[s];
        if (sequence.weight < 0 || !std::isfinite(sequence.weight)) {
          throw_error<InvalidOption>("weights[", s, "] is ", sequence.weight,
                                     "; expected a finite, nonnegative weight");
        }
        if (sequence.weight == 0) sequence.elements.step_count = 0;
        add_sequence(sequence, unweighted.get_origin(s));
      }
    }
  }

  /// Numbers the sequences from `index` for a callable transition.
  void set_first_sequence(Index index) { annotations_.first_sequence = index; }

  /// The `missing_as` of an 8-bit or 16-bit unsigned type, which may also be data. NaN for other types.
  [[nodiscard]] double get_missing_code() const { return missing_code_; }
  /// Makes `get_value` treat `number` as missing in column `d`. With NaN, no number is treated so.
  void set_missing_value(Index d, double number) {
    missing_values_.resize(std::max(missing_values_.size(), static_cast<std::size_t>(d + 1)),
                           missing_as<double>);
    missing_values_[d] = number;
  }

  void require_steps() const {
    if (step_count_ == 0) throw_error<InvalidData>("data: there are no steps to learn from");
  }

  [[nodiscard]] Index size() const { return std::ssize(sequences_); }
  [[nodiscard]] const WeightedSequence& get_sequence(Index s) const { return sequences_[s]; }
  [[nodiscard]] Index get_length(Index s) const { return get_sequence(s).elements.step_count; }
  [[nodiscard]] Index get_step_count() const { return step_count_; }
  [[nodiscard]] Index get_dimension() const { return dimension_; }
  [[nodiscard]] bool has_weights() const { return has_weights_; }
  [[nodiscard]] double get_total_weight() const { return total_weight_; }
  [[nodiscard]] double get_mean_weight() const { return total_weight_ / static_cast<double>(step_count_); }

  [[nodiscard]] SequenceAnnotations get_annotations() const {
    return {annotations_.allowed, annotations_.inputs, origins_.data(), stride_, annotations_.first_sequence};
  }
  [[nodiscard]] bool has_labels() const { return annotations_.allowed != nullptr; }
  [[nodiscard]] const AllowedStates& get_labels() const { return *annotations_.allowed; }
  /// Step t of sequence `s` is step `get_origin(s) + t * get_stride()` of the labels.
  [[nodiscard]] Index get_origin(Index s) const { return origins_[s]; }
  [[nodiscard]] Index get_stride() const { return stride_; }

  /// A value as the policy reads it, or NaN if it is missing or invalid.
  [[nodiscard]] double get_value(Index s, Index t, Index d) const {
    const double number = get_score_or_value(s, t, d);
    return std::isfinite(number) ? number : missing_as<double>;
  }
  /// As `get_value`, but keeps -infinity, which is a valid log-score.
  [[nodiscard]] double get_score_or_value(Index s, Index t, Index d) const {
    const StridedView<std::byte>& elements = get_sequence(s).elements;
    if (d >= elements.dimension) return missing_as<double>;
    const double number = read_element_(
        elements.data + (t * elements.step_stride + d * elements.coordinate_stride) * element_size_);
    return d < std::ssize(missing_values_) && number == missing_values_[d] ? missing_as<double> : number;
  }

  /// Calls `visit` with `get_value` of each step in column `d`.
  template <class Visit>
  void for_each_value(Index d, const Visit& visit) const {
    for (Index s = 0; s < size(); ++s) {
      for (Index t = 0; t < get_length(s); ++t) visit(get_value(s, t, d));
    }
  }

  struct Observed {
    Index step_count = 0;
    double weight = 0;
  };

  /// Calls `visit(sequence, step)` for each observed step, and counts them. An observed step has at least one
  /// value, and follows `lookback` complete steps.
  template <class Visit>
  Observed for_each_observed(Index lookback, const Visit& visit) const {
    Observed total;
    for (Index s = 0; s < size(); ++s) {
      Index step_count = 0;
      for (Index t = 0, complete_count = 0; t < get_length(s); ++t) {
        Index value_count = 0;
        for (Index d = 0; d < dimension_ && (value_count == 0 || lookback > 0); ++d)
          value_count += is_missing(get_value(s, t, d)) ? 0 : 1;
        if (value_count > 0 && complete_count >= lookback) {
          visit(s, t);
          ++step_count;
        }
        complete_count = value_count == dimension_ ? complete_count + 1 : 0;
      }
      total = {total.step_count + step_count,
               total.weight + get_sequence(s).weight * static_cast<double>(step_count)};
    }
    return total;
  }

  [[nodiscard]] Observed count_observed(Index lookback) const {
    return for_each_observed(lookback, [](Index /*sequence*/, Index /*step*/) {});
  }

  /// The same steps, in sequences of at most `max_length` steps.
  [[nodiscard]] Corpus split_sequences(Index max_length) const {
    assert(max_length >= 1 || step_count_ == 0);
    Corpus chunks = make_empty();
    for (Index s = 0; s < size(); ++s) {
      for (Index begin = 0; begin < get_length(s); begin += max_length) {
        WeightedSequence chunk = get_sequence(s);
        chunk.elements.data += begin * chunk.elements.step_stride * element_size_;
        chunk.elements.step_count = std::min(max_length, get_length(s) - begin);
        chunks.add_sequence(chunk, get_origin(s) + begin);
      }
    }
    return chunks;
  }

  /// A view of none of the data, to which `append_sequence` adds.
  [[nodiscard]] Corpus make_empty() const {
    Corpus empty = *this;
    empty.clear_sequences();
    return empty;
  }
  /// Adds sequence s of another view of the same data.
  void append_sequence(const Corpus& other, Index s) {
    add_sequence(other.get_sequence(s), other.get_origin(s));
  }

  /// Every `stride`th step of each sequence.
  [[nodiscard]] Corpus make_strided_subsample(Index stride) const {
    assert(stride >= 1);
    Corpus subsample = make_empty();
    subsample.stride_ = stride;
    for (Index s = 0; s < size(); ++s) {
      WeightedSequence strided = get_sequence(s);
      strided.elements.step_count = divide_round_up(get_length(s), stride);
      strided.elements.step_stride *= stride;
      subsample.add_sequence(strided, get_origin(s));
    }
    return subsample;
  }

 private:
  template <class Observation, class Element>
  static double read_element(const void* element) {
    const Observation value = to_observation<Observation>(*static_cast<const Element*>(element));
    const bool is_valid = !is_missing(value) && value != std::numeric_limits<Observation>::lowest() &&
                          static_cast<double>(value) < infinity<double>;
    return is_valid ? static_cast<double>(value) : missing_as<double>;
  }

  void add_sequence(const WeightedSequence& sequence, Index origin) {
    if (step_count_ == 0) dimension_ = sequence.elements.dimension;
    sequences_.push_back(sequence);
    origins_.push_back(origin);
    step_count_ += sequence.elements.step_count;
    total_weight_ += sequence.weight * static_cast<double>(sequence.elements.step_count);
  }

  void clear_sequences() {
    sequences_.clear();
    origins_.clear();
    step_count_ = 0;
    total_weight_ = 0;
  }

  SequenceAnnotations annotations_;
  CheckedVector<WeightedSequence> sequences_;
  CheckedVector<Index> origins_;
  Index stride_ = 1;
  Index step_count_ = 0;
  Index dimension_ = 0;
  double total_weight_ = 0;
  bool has_weights_ = false;

  double missing_code_ = missing_as<double>;
  CheckedVector<double> missing_values_;  // for each column
  Index element_size_ = 0;
  double (*read_element_)(const void*) = nullptr;
};

/// A corpus as `Data`, with its element type restored.
template <class Element>
struct CorpusOf {
  const Corpus& corpus;

  [[nodiscard]] Index size() const { return corpus.size(); }
  [[nodiscard]] SequenceAnnotations get_annotations() const { return corpus.get_annotations(); }

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (Index s = 0; s < size(); ++s) {
      const StridedView<std::byte>& elements = corpus.get_sequence(s).elements;
      visit(StridedView<Element>{reinterpret_cast<const Element*>(elements.data), elements.step_count,
                                 elements.dimension, elements.step_stride, elements.coordinate_stride});
    }
  }
};

template <class Element>
inline constexpr bool is_sequences<CorpusOf<Element>> = true;

template <Sequence D>
ElementOf<D> deduce_element(const D&);
template <class Element, class Length>
Element deduce_element(const Sequences<Element, Length>&);
template <SequenceRange D>
ElementOf<std::ranges::range_reference_t<const D>> deduce_element(const D&);

/// The type of the numbers in data of any form.
template <Data D>
using DataElement = decltype(deduce_element(std::declval<const WithoutAnnotations<D>&>()));

}  // namespace hmmkit::detail
