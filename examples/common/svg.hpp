// The shapes that the examples' pictures are made of.
#pragma once

#include <utf8.h>

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iomanip>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

namespace examples {

/// Escapes UTF-8 as XML character data, truncated with an ellipsis after `max_length` characters. An invalid
/// byte sequence becomes U+FFFD.
inline std::string escape_xml(std::string_view text, std::size_t max_length) {
  const std::u32string characters = utf8::utf8to32(utf8::replace_invalid(text));
  std::string xml;
  for (const char32_t code : std::u32string_view{characters}.substr(0, max_length)) {
    if (code < U' ' || code == 0xFFFE || code == 0xFFFF) {
      xml += '?';  // XML 1.0 forbids these even as references, except for tab and line breaks
    } else if (code > U'~' || code == U'<' || code == U'>' || code == U'&') {
      xml += "&#" + std::to_string(static_cast<std::uint32_t>(code)) + ';';
    } else {
      xml += static_cast<char>(code);
    }
  }
  return characters.size() <= max_length ? xml : xml + "&#8230;";
}

/// Writes a picture 1000 wide, which ends when this object does.
class Svg {
 public:
  static constexpr std::string_view centred = R"(text-anchor="middle")", flush_right = R"(text-anchor="end")";
  static constexpr double left = 70, width = 900;  ///< of the plots

  struct Point {
    double x;
    double y;  ///< NaN makes a gap
  };

  Svg(std::ostream& out, int height, std::string_view title, std::string_view subtitle) : out_{out} {
    out_ << std::fixed << std::setprecision(1)
         << R"(<svg xmlns="http://www.w3.org/2000/svg" width="1000" height=")" << height
         << R"(" viewBox="0 0 1000 )" << height << R"(" font-family="sans-serif" font-size="12">)" << '\n';
    rectangle(0, 0, 1000, height, "white");
    text(left, 26, R"(font-size="16" font-weight="bold")", title, 80);
    text(left, 46, "", subtitle);
  }
  Svg(const Svg&) = delete;
  Svg& operator=(const Svg&) = delete;
  ~Svg() { out_ << "</svg>\n"; }

  void rectangle(double x, double y, double wide, double high, std::string_view fill, double opacity = 1) {
    out_ << R"(<rect x=")" << x << R"(" y=")" << y << R"(" width=")" << wide << R"(" height=")" << high
         << R"(" fill=")" << fill;
    if (opacity < 1) out_ << R"(" opacity=")" << opacity;
    out_ << R"(" shape-rendering="crispEdges"/>)" << '\n';
  }

  /// Shows at most `limit` characters.
  void text(double x, double y, std::string_view attributes, std::string_view words,
            std::size_t limit = 120) {
    out_ << R"(<text x=")" << x << R"(" y=")" << y << "\" " << attributes << '>' << escape_xml(words, limit)
         << "</text>\n";
  }

  /// A point between two gaps shows as a dot.
  void curve(std::span<const Point> points) {
    out_ << R"(<path fill="none" stroke="#333" stroke-linecap="round" stroke-linejoin="round" d=")";
    bool joined = false;
    for (const auto& [x, y] : points) {
      if (!std::isnan(y)) out_ << (joined ? 'L' : 'M') << x << ' ' << y << (joined ? "" : "h0.1");
      joined = !std::isnan(y);
    }
    out_ << "\"/>\n";
  }

 private:
  std::ostream& out_;
};

}  // namespace examples
