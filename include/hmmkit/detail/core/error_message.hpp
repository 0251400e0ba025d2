// Formats messages and throws exceptions, out of line so that callers stay small.
#pragma once

#include <hmmkit/detail/platform/requirements.hpp>

#include <concepts>
#include <hmmkit/detail/platform/inlining.hpp>
#include <locale>
#include <sstream>
#include <string>

namespace hmmkit::detail {

/// A string or a number in a message. Erasing the type keeps the formatting code out of every caller.
class MessagePart {
 public:
  MessagePart(const char* text) : text_{text} {}
  MessagePart(const std::string& text) : text_{text.c_str()} {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  MessagePart(Number number)
      : number_{static_cast<long double>(number)},
        precision_{std::integral<Number>         ? 20
                   : std::same_as<Number, float> ? 7
                                                 : 9} {}

  void write(std::ostream& stream) const {
    stream.precision(precision_);
    if (text_ != nullptr) {
      stream << text_;
    } else {
      stream << number_;
    }
  }

 private:
  const char* text_ = nullptr;
  long double number_ = 0;
  int precision_ = 0;
};

HMMKIT_COLD inline std::string join_message_parts(std::initializer_list<MessagePart> parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  for (const MessagePart& part : parts) part.write(stream);
  return stream.str();
}

/// Concatenates `parts`, independently of the locale.
template <class... Parts>
HMMKIT_COLD std::string format_text(const Parts&... parts) {
  return join_message_parts({parts...});
}

template <class Exception>
[[noreturn]] HMMKIT_COLD void throw_message_parts(std::initializer_list<MessagePart> parts) {
  throw Exception{join_message_parts(parts)};
}

template <class Exception, class... Parts>
[[noreturn]] HMMKIT_COLD void throw_error(const Parts&... parts) {
  throw_message_parts<Exception>({parts...});
}

}  // namespace hmmkit::detail
