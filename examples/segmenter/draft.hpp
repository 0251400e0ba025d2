// Cuts text as far as rules and the dictionary can, and notes the pieces that are left to the HMM.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "dictionary.hpp"

namespace segmenter {

enum class Mode { precise, dictionary, full, hmm, hmm_all };

inline bool is_chinese(char32_t c) { return c >= 0x4E00 && c <= 0x9FD5; }
inline bool is_digit(char32_t c) { return c >= '0' && c <= '9'; }
inline bool is_alphanumeric(char32_t c) {
  return is_digit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}
inline bool is_space(char32_t c) {
  return (c >= '\t' && c <= '\r') || (c >= 0x1C && c <= ' ') || (c >= 0x2000 && c <= 0x200A) ||
         Text{U"\x85\xA0\u1680\u2028\u2029\u202F\u205F\u3000"}.find(c) != Text::npos;
}
/// Words are looked for within blocks of these characters.
inline bool is_in_block(char32_t c) {
  return is_chinese(c) || is_alphanumeric(c) || Text{U"+#&._%-"}.find(c) != Text::npos;
}

/// The length of the text's beginning whose characters all pass the test.
std::size_t leading(Text text, const auto& test) {
  return static_cast<std::size_t>(std::ranges::find_if_not(text, test) - text.begin());
}

/// Removes the text's beginning, and returns it.
inline Text take(Text& text, std::size_t length) {
  const Text taken = text.substr(0, length);
  text.remove_prefix(length);
  return taken;
}

/// Every line break is a piece of its own.
class Draft {
 public:
  std::vector<Text> pieces;
  std::vector<std::size_t> undecided;  ///< the pieces that the HMM is to cut, in order

  Draft(Text text, Mode mode, const Dictionary& dictionary) : dictionary_{dictionary} {
    pieces.reserve(text.size());
    while (!text.empty()) {
      Text line = take(text, std::min(text.find(U'\n'), text.size()));
      while (!line.empty()) add_next(line, mode);
      if (!text.empty()) pieces.push_back(take(text, 1));
    }
  }

 private:
  void add_next(Text& line, Mode mode) {
    if (mode == Mode::hmm) return add_unknown(take(line, line.size()));
    if (mode == Mode::hmm_all) {
      const std::size_t length = leading(line, [](char32_t c) { return !is_space(c); });
      return length > 0 ? add_undecided(take(line, length)) : pieces.push_back(take(line, 1));
    }
    if (const std::size_t length = leading(line, [](char32_t c) { return is_in_block(c); }); length > 0) {
      return mode == Mode::full ? add_every_word(take(line, length)) : add_route(take(line, length), mode);
    }
    const auto is_other = [](char32_t c) { return !is_in_block(c) && !is_space(c); };
    pieces.push_back(take(line, mode == Mode::full ? std::max<std::size_t>(leading(line, is_other), 1) : 1));
  }

  void add_route(Text block, Mode mode) {
    dictionary_.find_route(block, route_);
    for (std::size_t begin = 0, end = 0; begin < block.size(); begin = end) {
      while (route_[end].length == 1) ++end;
      if (end == begin) {
        end += route_[begin].length;
        pieces.push_back(block.substr(begin, end - begin));
      } else {
        add_singles(block.substr(begin, end - begin), mode);
      }
    }
  }

  /// A run of characters that the route took one by one.
  void add_singles(Text run, Mode mode) {
    if (mode == Mode::precise && run.size() > 1 && !dictionary_.contains(run)) return add_unknown(run);
    while (!run.empty()) {
      const std::size_t joined = mode == Mode::precise ? 1 : leading(run, is_alphanumeric);
      pieces.push_back(take(run, std::max<std::size_t>(joined, 1)));
    }
  }

  /// Every word of two or more characters, and each character that lies past the word listed before it.
  void add_every_word(Text block) {
    std::size_t covered = 0;
    std::size_t singles = 0;  // just before `at`
    const auto add_waiting = [&](std::size_t at) {
      add_singles(block.substr(at - singles, singles), Mode::full);
      singles = 0;
    };
    for (std::size_t at = 0; at < block.size(); ++at) {
      dictionary_.for_each_prefix(block.substr(at), [&](std::size_t length, std::uint64_t) {
        if (length == 1) return;
        add_waiting(at);
        pieces.push_back(block.substr(at, length));
        covered = at + length;
      });
      if (at >= covered) ++singles;
    }
    add_waiting(block.size());
  }

  /// Chinese goes to the HMM. The rest is cut around names and numbers, such as "x86" and "3.5%".
  void add_unknown(Text text) {
    while (!text.empty()) {
      if (is_chinese(text.front())) {
        add_undecided(take(text, leading(text, is_chinese)));
      } else if (std::size_t end = leading(text, is_alphanumeric); end > 0) {
        if (text.substr(end).starts_with(U'.')) {
          const std::size_t decimals = leading(text.substr(end + 1), is_digit);
          if (decimals > 0) end += 1 + decimals;
        }
        pieces.push_back(take(text, text.substr(end).starts_with(U'%') ? end + 1 : end));
      } else {
        pieces.push_back(
            take(text, leading(text, [](char32_t c) { return !is_chinese(c) && !is_alphanumeric(c); })));
      }
    }
  }

  void add_undecided(Text run) {
    undecided.push_back(pieces.size());
    pieces.push_back(run);
  }

  const Dictionary& dictionary_;
  std::vector<Dictionary::Step> route_;
};

}  // namespace segmenter
