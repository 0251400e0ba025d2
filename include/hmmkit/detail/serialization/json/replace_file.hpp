// Replaces a file atomically, with its permissions.
#pragma once

#include <hmmkit/core/error.hpp>
#include <hmmkit/detail/serialization/json/posix_file.hpp>
#include <hmmkit/detail/serialization/json/windows_file.hpp>
#include <random>

namespace hmmkit::detail {

inline std::string convert_to_utf8(const std::filesystem::path& path) {
  const std::u8string name = path.u8string();
  return {name.begin(), name.end()};
}

/// After any failure, `path` has either the old or the complete new contents. Symbolic links are followed and
/// kept. Throws `FileError`, which names the step that failed.
inline void replace_file(const std::filesystem::path& path, std::string_view contents) {
  std::filesystem::path temporary;
  std::string failed_step;
  try {
    const Destination destination = resolve_destination(absolute(path));
    if (destination.special_file) return destination.special_file->write(contents);
    const auto begin_step = [&](const auto&... description) {
      if (!destination.exists) return;
      failed_step =
          format_text("the file is writable, but cannot be replaced atomically, and is unchanged: cannot ",
                      description..., ": ");
    };

    const std::filesystem::path directory = destination.path.parent_path();
    std::random_device random;
    temporary = directory / format_text(".hmmkit-", random(), "-", random(), ".tmp");
    {
      begin_step("create a temporary file in the directory ", convert_to_utf8(directory));
      const Descriptor file = create_file(temporary, destination.exists);
      begin_step("give a temporary file the same owner, group, permissions and access list");
      if (destination.exists) copy_permissions(destination.path, temporary, file);
      begin_step("write a temporary file in the directory ", convert_to_utf8(directory));
      file.write(contents);
      file.flush_to_disk();
    }
    begin_step("rename a temporary file over it (perhaps ", rename_failure_hint, ")");
    rename_durably(temporary, destination.path);
  } catch (const std::system_error& error) {
    std::error_code ignored;
    std::filesystem::remove(temporary, ignored);
    throw_error<FileError>("cannot save ", convert_to_utf8(path), ": ", failed_step, error.code().message());
  }
}

}  // namespace hmmkit::detail
