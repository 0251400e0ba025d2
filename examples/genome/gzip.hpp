// Decompresses a stream of gzip members and plain text in any order, as `cat` produces from several files.
// zlib's gzread is not used because it discards everything after the last member without an error.
#pragma once

#include <zlib.h>

#include <array>
#include <cstddef>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace genome {

class GzipDecoder {
 public:
  GzipDecoder() {
    constexpr int gzip_window_bits = 16 + MAX_WBITS;
    if (inflateInit2(&stream_, gzip_window_bits) != Z_OK) throw std::bad_alloc();
  }
  GzipDecoder(const GzipDecoder&) = delete;
  GzipDecoder& operator=(const GzipDecoder&) = delete;
  ~GzipDecoder() { inflateEnd(&stream_); }

  /// Calls `consume(text)` with the text in the next chunk of the stream, which may end at any byte and must
  /// be under 4 GiB. Skips zero padding after a member. Throws `std::runtime_error` for a corrupt member.
  void decode(std::string_view chunk, const auto& consume) {
    while (!chunk.empty()) {
      if (state_ == State::in_member) {
        chunk.remove_prefix(inflate_chunk(chunk, consume));
      } else if (chunk.front() == first_magic_byte) {
        start_member();
      } else if (state_ == State::after_member && chunk.front() == '\0') {
        chunk.remove_prefix(1);
      } else {
        const std::string_view text = chunk.substr(0, chunk.find(first_magic_byte));
        consume(text);
        chunk.remove_prefix(text.size());
        state_ = State::in_text;
      }
    }
  }

  /// Call at the end of the stream. Throws `std::runtime_error` if the stream is truncated.
  void require_complete() const {
    if (state_ == State::in_member) {
      throw std::runtime_error("unexpected end of file: the gzip data is truncated");
    }
    // bgzip writes a member per block, with the extra subfield "BC", and an empty one as end-of-file marker.
    if (header_.extra_len >= subfield_id_.size() && subfield_id_ == std::array<Bytef, 2>{'B', 'C'} &&
        stream_.total_out > 0) {
      throw std::runtime_error("the bgzip data is truncated: its end-of-file marker is missing");
    }
  }

 private:
  enum class State { in_text, in_member, after_member };
  static constexpr char first_magic_byte = '\x1f';  // a control character, so it does not occur in text

  void start_member() {
    inflateReset(&stream_);
    header_ = {};
    header_.extra = subfield_id_.data();
    header_.extra_max = static_cast<uInt>(subfield_id_.size());
    inflateGetHeader(&stream_, &header_);
    state_ = State::in_member;
  }

  /// Fills the output buffer at most once, and returns the number of bytes read from `chunk`.
  std::size_t inflate_chunk(std::string_view chunk, const auto& consume) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(chunk.data()));
    stream_.avail_in = static_cast<uInt>(chunk.size());
    stream_.next_out = reinterpret_cast<Bytef*>(output_.data());
    stream_.avail_out = static_cast<uInt>(output_.size());
    const int status = inflate(&stream_, Z_NO_FLUSH);
    if (status != Z_OK && status != Z_STREAM_END) {
      throw std::runtime_error(std::string("the gzip data is corrupt: ") +
                               (stream_.msg != nullptr ? stream_.msg : zError(status)));
    }
    if (status == Z_STREAM_END) state_ = State::after_member;
    consume(std::string_view{output_.data(), output_.size() - stream_.avail_out});
    return chunk.size() - stream_.avail_in;
  }

  z_stream stream_{};
  gz_header header_{};                  // of the latest member
  std::array<Bytef, 2> subfield_id_{};  // the first bytes of that header's extra field
  std::vector<char> output_ = std::vector<char>(1 << 16);
  State state_ = State::in_text;
};

}  // namespace genome
