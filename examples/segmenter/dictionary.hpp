// Words with their frequencies, and the most probable way to spell a text with them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "../common/text.hpp"

namespace segmenter {

using Text = std::u32string_view;

/// A trie whose nodes lie in one hash table, so that a step down costs about one visit to memory.
class Dictionary {
 public:
  static constexpr std::uint64_t max_frequency = (std::uint64_t{1} << 43) - 1;

  /// `capacity` must be at least the total length of all words that will be inserted.
  explicit Dictionary(std::size_t capacity) {
    if (capacity >= root / 2) examples::fail("the dictionary has over ", root / 2, " characters");
    nodes_.resize(capacity + capacity / 4 + 1);
  }

  /// Sets the frequency of a non-empty word, and 0 removes the word. As in jieba, a replaced frequency stays
  /// in the total.
  void insert(Text word, std::uint64_t frequency) {
    std::uint32_t node = root;
    for (const char32_t character : word) {
      if (node != root) nodes_[node].followers |= bit_of(character);
      const std::uint32_t parent = std::exchange(node, find_slot(node, character));
      nodes_[node].parent = parent;
      nodes_[node].character = character & character_mask;
    }
    nodes_[node].frequency = frequency & max_frequency;
    total_ += static_cast<double>(frequency);
    log_total_ = std::log(get_total_frequency());
  }

  /// At least 1, so that it can be a divisor.
  double get_total_frequency() const { return std::max(total_, 1.0); }

  /// 0 for a removed word or a mere prefix of a word, and empty for other text. `word` must not be empty.
  std::optional<std::uint64_t> find_frequency(Text word) const {
    std::uint32_t node = root;
    for (const char32_t character : word) {
      node = find_slot(node, character);
      if (nodes_[node].character == 0) return std::nullopt;
    }
    return std::uint64_t{nodes_[node].frequency};
  }

  /// Calls `visit(length, frequency)` for each word that the text begins with, shortest first.
  void for_each_prefix(Text text, const auto& visit) const {
    std::uint32_t node = root;
    for (std::size_t length = 1; length <= text.size(); ++length) {
      node = find_slot(node, text[length - 1]);
      if (nodes_[node].frequency > 0) visit(length, std::uint64_t{nodes_[node].frequency});
      if (length < text.size() && (nodes_[node].followers & bit_of(text[length])) == 0) return;
    }
  }

  bool contains(Text word) const { return find_frequency(word).value_or(0) > 0; }

  struct Step {
    double log_probability = 0;  ///< of the best route from here to the end
    std::size_t length = 0;      ///< of its first word
  };

  /// Gives each position its best step, and prefers the longer word in a tie. A character that begins no word
  /// counts as a word seen once.
  void find_route(Text text, std::vector<Step>& route) const {
    route.assign(text.size() + 1, {});
    // Asks early for the nodes of each character and each pair, so that the waits for memory overlap.
    for (const char32_t character : text) __builtin_prefetch(&nodes_[hash_child(root, character)]);
    for (std::size_t at = 1; at < text.size(); ++at) {
      __builtin_prefetch(&nodes_[hash_child(find_slot(root, text[at - 1]), text[at])]);
    }
    for (std::size_t at = text.size(); at-- > 0;) {
      const auto consider = [&](std::size_t length, std::uint64_t frequency) {
        const double score =
            std::log(static_cast<double>(frequency)) - log_total_ + route[at + length].log_probability;
        if (route[at].length == 0 || score >= route[at].log_probability) route[at] = {score, length};
      };
      for_each_prefix(text.substr(at), consider);
      if (route[at].length == 0) consider(1, 1);
    }
  }

 private:
  static constexpr std::uint32_t root = std::numeric_limits<std::uint32_t>::max();
  static constexpr std::uint32_t character_mask = (1U << 21) - 1;

  /// The bit fields keep a node at 16 bytes.
  struct Node {
    std::uint32_t parent = 0;
    std::uint32_t followers = 0;       // a bit for each child, which rules out most other characters
    std::uint64_t character : 21 = 0;  // 0 in an empty slot
    std::uint64_t frequency : 43 = 0;  // 0 unless a word ends here
  };

  static std::uint32_t bit_of(char32_t character) { return std::uint32_t{1} << (character % 32); }

  /// The index of the first slot to probe for this child.
  std::uint32_t hash_child(std::uint32_t parent, char32_t character) const {
    const std::uint64_t hash = ((std::uint64_t{parent} << 21 | character) * 0x9E3779B97F4A7C15U) >> 32;
    return static_cast<std::uint32_t>(hash * nodes_.size() >> 32);
  }

  /// The index of this child, or else of the empty slot in which to insert it.
  std::uint32_t find_slot(std::uint32_t parent, char32_t character) const {
    std::uint32_t at = hash_child(parent, character);
    while (nodes_[at].character != 0 && (nodes_[at].character != character || nodes_[at].parent != parent)) {
      if (++at == nodes_.size()) at = 0;
    }
    return at;
  }

  std::vector<Node> nodes_;
  double total_ = 0;
  double log_total_ = 0;
};

}  // namespace segmenter
