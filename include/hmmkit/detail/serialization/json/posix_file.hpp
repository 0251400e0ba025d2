// The steps of replacing a file on POSIX. windows_file.hpp has the same functions.
#pragma once

#ifndef _WIN32

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <hmmkit/detail/serialization/json/descriptor.hpp>
#include <string>
#include <tuple>

#if defined(__linux__)
#include <endian.h>
#include <sys/xattr.h>
#elif defined(__APPLE__)
#include <copyfile.h>
#endif

namespace hmmkit::detail {

/// Throws if `path` exists and is not writable.
inline Destination resolve_destination(std::filesystem::path path) {
  constexpr int max_link_count = 40;  // Linux's limit
  for (int link_count = 0; link_count <= max_link_count; ++link_count) {
    // An open descriptor, such as the one that /dev/stdout leads to, is special even if it is a regular file.
    std::error_code ignored;
    if (std::filesystem::equivalent(path.parent_path(), "/dev/fd", ignored) && exists(path)) {
      return {.special_file = Descriptor{::dup(std::atoi(path.filename().c_str()))}};
    }
    const std::filesystem::file_status status = symlink_status(path);
    if (!exists(status)) return {.path = path};
    if (is_regular_file(status)) {
      check_errno(::faccessat(AT_FDCWD, path.c_str(), W_OK, AT_EACCESS) == 0);
      return {.path = path, .exists = true};
    }
    if (!is_symlink(status)) return {.special_file = Descriptor{::open(path.c_str(), O_WRONLY | O_CLOEXEC)}};
    path = path.parent_path() / read_symlink(path);
  }
  throw std::system_error{std::make_error_code(std::errc::too_many_symbolic_link_levels)};
}

/// If `is_private`, no other user can open the file before `copy_permissions`.
inline Descriptor create_file(const std::filesystem::path& path, bool is_private) {
  return Descriptor{::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, is_private ? 0600 : 0666)};
}

/// The read, write and execute bits that the mode or access list grants.
struct GrantedPermissions {
  mode_t owning_group;
  /// An upper bound after a change of owner: the bits of any group, and of an entry for that user.
  mode_t former_owner;
};

#ifdef __linux__

inline constexpr const char* access_list_attribute = "system.posix_acl_access";
/// Linux's limit on a value, and on the list of names.
inline constexpr std::size_t max_attribute_bytes = 65536;

/// With an access list, the group bits of the mode are only a mask on its entries.
inline GrantedPermissions read_granted_permissions(const std::filesystem::path& path,
                                                   const struct ::stat& status) {
  constexpr int header_bytes = 4, named_user_tag = 2, owning_group_tag = 4, named_group_tag = 8;
  struct Entry {
    std::uint16_t tag, bits;
    std::uint32_t id;
  } entry{};
  std::string list(max_attribute_bytes, '\0');
  const auto size = ::getxattr(path.c_str(), access_list_attribute, list.data(), list.size());
  const mode_t mask = (status.st_mode >> 3) & 7;
  GrantedPermissions granted{.owning_group = mask, .former_owner = size > 0 ? 0 : mask};
  for (ssize_t offset = header_bytes; offset < size; offset += sizeof entry) {
    std::memcpy(&entry, list.data() + offset, sizeof entry);
    const int tag = le16toh(entry.tag);
    const mode_t bits = le16toh(entry.bits) & mask;
    if (tag == owning_group_tag) granted.owning_group = bits;
    const bool names_owner = tag == named_user_tag && le32toh(entry.id) == status.st_uid;
    if (names_owner || tag == owning_group_tag || tag == named_group_tag) granted.former_owner |= bits;
  }
  return granted;
}

/// Access lists are the attributes named "system.*". Failure to copy another attribute is ignored.
inline void copy_extended_attributes(const std::filesystem::path& source, const Descriptor& file) {
  ::fremovexattr(file.get_number(), access_list_attribute);  // inherited from the directory's default list
  std::string names(max_attribute_bytes, '\0');
  std::string value(max_attribute_bytes, '\0');
  const auto names_size = ::listxattr(source.c_str(), names.data(), names.size());
  check_errno(names_size >= 0 || errno == ENOTSUP);
  for (const char* name = names.data(); name - names.data() < names_size; name += std::strlen(name) + 1) {
    const std::string_view key{name};
    const bool is_access_list = key.starts_with("system.");
    if (!is_access_list && !key.starts_with("user.") && key != "security.selinux") continue;
    const auto size = ::getxattr(source.c_str(), name, value.data(), value.size());
    const bool is_copied = size >= 0 && ::fsetxattr(file.get_number(), name, value.data(),
                                                    static_cast<std::size_t>(size), 0) == 0;
    check_errno(is_copied || !is_access_list);
  }
}

#else

inline GrantedPermissions read_granted_permissions(const std::filesystem::path& /*path*/,
                                                   const struct ::stat& status) {
  const auto group_bits = static_cast<mode_t>((status.st_mode >> 3) & 7);
  return {.owning_group = group_bits, .former_owner = group_bits};
}

inline void copy_extended_attributes([[maybe_unused]] const std::filesystem::path& source,
                                     [[maybe_unused]] const Descriptor& file) {
#ifdef __APPLE__
  const Descriptor original{::open(source.c_str(), O_WRONLY | O_CLOEXEC)};
  check_errno(::fcopyfile(original.get_number(), file.get_number(), nullptr, COPYFILE_ACL) == 0);
#endif
}

#endif

/// Gives `file` the owner, group, access list and mode of `source`. Only root can keep another user as the
/// owner. Throws if a change of owner or group would change the permissions of either.
inline void copy_permissions(const std::filesystem::path& source, const std::filesystem::path& /*path*/,
                             const Descriptor& file) {
  struct ::stat expected{};
  struct ::stat actual{};
  check_errno(::stat(source.c_str(), &expected) == 0);
  const bool has_same_owners = ::fchown(file.get_number(), expected.st_uid, expected.st_gid) == 0;
  if (!has_same_owners) {
    const std::error_code error{errno, std::generic_category()};
    std::ignore = ::fchown(file.get_number(), static_cast<uid_t>(-1), expected.st_gid);
    check_errno(::fstat(file.get_number(), &actual) == 0);
    const GrantedPermissions granted = read_granted_permissions(source, expected);
    const mode_t other_bits = expected.st_mode & 7;
    const mode_t lost_owner_bits = (expected.st_mode >> 6) & 6 & ~(granted.former_owner | other_bits);
    if ((actual.st_gid != expected.st_gid && granted.owning_group != other_bits) ||
        (actual.st_uid != expected.st_uid && lost_owner_bits != 0)) {
      throw std::system_error{error};
    }
  }
  copy_extended_attributes(source, file);
  // A file system without modes rejects fchmod, but gives every file the same one.
  const mode_t mode = expected.st_mode & (has_same_owners ? 07777 : 0777);
  check_errno(::fstat(file.get_number(), &actual) == 0);
  check_errno((actual.st_mode & 07777) == mode || ::fchmod(file.get_number(), mode) == 0);
}

inline constexpr const char* rename_failure_hint =
    "the directory is sticky and the file has another owner, or the file is a mount point";

/// The rename survives a power failure, where the file system can flush a directory.
inline void rename_durably(const std::filesystem::path& source, const std::filesystem::path& target) {
  std::filesystem::rename(source, target);
  const int directory = ::open(target.parent_path().c_str(), O_RDONLY | O_CLOEXEC);
  if (directory >= 0) ::fsync(Descriptor{directory}.get_number());
}

}  // namespace hmmkit::detail

#endif
