// Saving and loading models. Needs nlohmann-json; docs/file-format.md describes the files.
#pragma once

#include <hmmkit/detail/platform/push_macros.hpp>

#include <fstream>
#include <hmmkit/detail/serialization/json/document.hpp>
#include <hmmkit/detail/serialization/json/replace_file.hpp>
#include <hmmkit/io/field_reader.hpp>

namespace hmmkit {

struct FileOptions {
  /// The limit on the size of a file and, separately, on the memory of its parsed contents.
  std::size_t max_bytes = std::size_t{256} << 20;
};

/// Saves a model so that `load` restores every bit. If this fails or is interrupted, an existing file stays
/// intact. Throws `FileError`, or `InvalidModel` if `load` would reject the result.
template <AnyModel M>
void save(const M& model, const std::filesystem::path& path, const FileOptions& options = {}) {
  detail::replace_file(
      path, detail::format_verified_json_model(model, detail::convert_to_utf8(path), options.max_bytes));
}

template <AnyModel M>
void save(const M& model, std::ostream& stream, const FileOptions& options = {}) {
  const std::string text = detail::format_verified_json_model(model, "to the stream", options.max_bytes);
  if (!stream.write(text.data(), std::ssize(text)).flush())
    detail::throw_error<FileError>("cannot write to the stream");
}

/// Loads a model of the family of `M`, converted to its scalar type. Throws `FileError` or `InvalidFile`.
template <AnyModel M>
[[nodiscard]] M load(const std::filesystem::path& path, const FileOptions& options = {}) {
  const std::string name = detail::convert_to_utf8(path);
  std::error_code error;
  if (const auto size = file_size(path, error); !error && size > options.max_bytes) {
    detail::throw_error<InvalidFile>(name, " has ", size, " bytes, more than ", options.max_bytes,
                                     ", the limit in max_bytes");
  }
  std::filebuf file;
  if (file.open(path, std::ios::in | std::ios::binary) == nullptr) {
    const int error_number = errno;  // Windows reports a directory as a denied permission
    detail::throw_error<FileError>(
        "cannot read ", name, ": ",
        std::generic_category().message(is_directory(path, error) ? EISDIR : error_number));
  }
  return detail::read_json_model<M>(file, name, options.max_bytes);
}

/// Reads the stream to its end.
template <AnyModel M>
[[nodiscard]] M load(std::istream& stream, const FileOptions& options = {}) {
  if (!stream) detail::throw_error<FileError>("cannot read the stream: it has already failed");
  return detail::read_json_model<M>(*stream.rdbuf(), "the stream", options.max_bytes);
}

}  // namespace hmmkit

#include <hmmkit/detail/platform/pop_macros.hpp>
