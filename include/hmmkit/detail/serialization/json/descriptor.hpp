// An open file of the C runtime, on POSIX or Windows. Failures throw `std::system_error`.
#pragma once

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <optional>
#include <string_view>
#include <system_error>
#include <utility>

#ifdef _WIN32
#include <io.h>
#else
#include <unistd.h>
#endif

namespace hmmkit::detail {

inline void check_errno(bool succeeded) {
  if (!succeeded) throw std::system_error{errno, std::generic_category()};
}

class Descriptor {
 public:
  /// Takes ownership of the result of `open` or `dup`.
  explicit Descriptor(int number) : number_{number} { check_errno(number >= 0); }
  Descriptor(Descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  [[nodiscard]] int get_number() const { return number_; }

  void write(std::string_view text) const {
    constexpr std::size_t max_write_bytes = 1U << 30;  // Windows returns the count as an int
    while (!text.empty()) {
      const auto written =
          ::write(number_, text.data(), static_cast<unsigned>(std::min(text.size(), max_write_bytes)));
      check_errno(written >= 0 || errno == EINTR);
      if (written > 0) text.remove_prefix(static_cast<std::size_t>(written));
    }
  }

  void flush_to_disk() const {
#ifdef _WIN32
    check_errno(::_commit(number_) == 0);
#else
    check_errno(::fsync(number_) == 0);
#endif
  }

 private:
  int number_;
};

/// The target of a save, with symbolic links resolved.
struct Destination {
  std::filesystem::path path{};
  bool exists = false;                       ///< whether `path` is a writable regular file
  std::optional<Descriptor> special_file{};  ///< a device or pipe, which is written to and never replaced
};

}  // namespace hmmkit::detail
