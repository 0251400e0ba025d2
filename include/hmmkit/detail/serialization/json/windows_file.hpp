// The steps of replacing a file on Windows. posix_file.hpp has the same functions.
#pragma once

#ifdef _WIN32

#include <fcntl.h>
#include <share.h>
#include <sys/stat.h>

#include <hmmkit/detail/serialization/json/descriptor.hpp>
#include <string>
#include <vector>

// Declared as in <windows.h>, whose macros a library header must not impose.
extern "C" {
__declspec(dllimport) unsigned long __stdcall GetLastError();
__declspec(dllimport) unsigned long __stdcall GetFinalPathNameByHandleW(void*, wchar_t*, unsigned long,
                                                                        unsigned long);
__declspec(dllimport) int __stdcall GetFileSecurityW(const wchar_t*, unsigned long, void*, unsigned long,
                                                     unsigned long*);
__declspec(dllimport) int __stdcall SetFileSecurityW(const wchar_t*, unsigned long, void*);
__declspec(dllimport) int __stdcall MoveFileExW(const wchar_t*, const wchar_t*, unsigned long);
}
#ifdef _MSC_VER
#pragma comment(lib, "advapi32")
#endif

namespace hmmkit::detail {

inline void check_last_error(bool succeeded) {
  if (!succeeded) throw std::system_error{static_cast<int>(::GetLastError()), std::system_category()};
}

/// Throws if `path` exists and is not writable.
inline Destination resolve_destination(const std::filesystem::path& path) {
  const int number = ::_wopen(path.c_str(), _O_WRONLY | _O_BINARY | _O_NOINHERIT);
  if (number < 0 && errno == ENOENT) return {.path = path};
  if (number < 0 && errno == EACCES && is_directory(path)) errno = EISDIR;
  Descriptor file{number};
  struct ::_stat64 status{};
  check_errno(::_fstat64(number, &status) == 0);
  if ((status.st_mode & _S_IFMT) != _S_IFREG) return {.special_file = std::move(file)};

  // MinGW's <filesystem> does not see symbolic links. Some virtual drives have no final path.
  constexpr unsigned long max_path_length = 32768;
  std::wstring final_path(max_path_length, L'\0');
  auto* const handle = reinterpret_cast<void*>(::_get_osfhandle(number));
  final_path.resize(::GetFinalPathNameByHandleW(handle, final_path.data(), max_path_length, 0));
  return {.path = final_path.empty() ? path : std::filesystem::path{final_path}, .exists = true};
}

/// No other program can open the file until the descriptor is closed.
inline Descriptor create_file(const std::filesystem::path& path, bool /*is_private*/) {
  return Descriptor{::_wsopen(path.c_str(), _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY | _O_NOINHERIT,
                              _SH_DENYRW, _S_IREAD | _S_IWRITE)};
}

/// The `parts` of the file's security descriptor; empty if the file system has none.
inline std::vector<unsigned char> read_security_descriptor(const std::filesystem::path& path,
                                                           unsigned long parts) {
  constexpr unsigned long access_denied = 5;
  unsigned long size = 0;
  ::GetFileSecurityW(path.c_str(), parts, nullptr, 0, &size);
  check_last_error(size > 0 || ::GetLastError() != access_denied);
  std::vector<unsigned char> descriptor(size);
  check_last_error(size == 0 || ::GetFileSecurityW(path.c_str(), parts, descriptor.data(), size, &size) != 0);
  return descriptor;
}

/// Gives the file at `path` the access list of `source`, and its owner and group if this user may.
inline void copy_permissions(const std::filesystem::path& source, const std::filesystem::path& path,
                             const Descriptor& /*file*/) {
  constexpr unsigned long owner_and_group = 1 | 2, access_list = 4;  // SECURITY_INFORMATION
  for (const unsigned long parts : {owner_and_group, access_list}) {
    auto expected = read_security_descriptor(source, parts);
    if (expected.empty() || expected == read_security_descriptor(path, parts)) continue;
    check_last_error(::SetFileSecurityW(path.c_str(), parts, expected.data()) != 0 || parts != access_list);
  }
}

inline constexpr const char* rename_failure_hint = "another program has it open, or it may not be deleted";

inline void rename_durably(const std::filesystem::path& source, const std::filesystem::path& target) {
  constexpr unsigned long replace_existing = 1, write_through = 8;
  check_last_error(::MoveFileExW(source.c_str(), target.c_str(), replace_existing | write_through) != 0);
}

}  // namespace hmmkit::detail

#endif
