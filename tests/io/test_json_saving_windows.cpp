// Saving on Windows: access lists, open files and devices. <windows.h> comes first, as in users' programs.
#ifdef _WIN32

#include <windows.h>

#include <sddl.h>

#include <hmmkit/hmmkit.hpp>
#include <hmmkit/json.hpp>

#include "fixtures/models.hpp"
#include "support/scratch_directory.hpp"
#include "support/thrown.hpp"

namespace test_json_saving_windows {

using hmmkit::FileError;
using support::check_message;

auto make_model() { return fixtures::make_fixture_model(fixtures::make_fixture_discrete()); }

std::string read_access_list(const std::filesystem::path& path) {
  std::vector<char> descriptor(4096);
  DWORD size = 0;
  REQUIRE(GetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, descriptor.data(), 4096, &size));
  char* text = nullptr;
  REQUIRE(ConvertSecurityDescriptorToStringSecurityDescriptorA(descriptor.data(), SDDL_REVISION_1,
                                                               DACL_SECURITY_INFORMATION, &text, nullptr));
  std::string result = text;
  LocalFree(text);
  return result;
}

TEST_CASE("save keeps the access list of a Windows file") {
  const support::ScratchDirectory directory;
  const auto path = directory / "m.json";
  std::ofstream{path} << "old";
  const std::string inherited = read_access_list(path);
  PSECURITY_DESCRIPTOR descriptor = nullptr;
  REQUIRE(ConvertStringSecurityDescriptorToSecurityDescriptorA("D:P(A;;FA;;;WD)", SDDL_REVISION_1,
                                                               &descriptor, nullptr));
  REQUIRE(SetFileSecurityW(path.c_str(), DACL_SECURITY_INFORMATION, descriptor));
  LocalFree(descriptor);
  const std::string expected = read_access_list(path);
  REQUIRE(expected != inherited);

  hmmkit::save(make_model(), path);
  CHECK(support::read_file_contents(path) != "old");
  CHECK(read_access_list(path) == expected);
}

TEST_CASE("save leaves a Windows file that is open or read-only unchanged") {
  const support::ScratchDirectory directory;
  const auto path = directory / "m.json";
  std::ofstream{path} << "old";
  {
    const std::ifstream reader{path};
    check_message<FileError>([&] { hmmkit::save(make_model(), path); },
                             {"replaced atomically", "has it open"});
  }
  REQUIRE(SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_READONLY));
  if (!std::ofstream{path, std::ios::app}) {  // under Wine, root may write to anything
    check_message<FileError>([&] { hmmkit::save(make_model(), path); }, {"Permission denied"});
  }
  SetFileAttributesW(path.c_str(), FILE_ATTRIBUTE_NORMAL);
  CHECK(support::read_file_contents(path) == "old");
  CHECK(directory.count_entries() == 1);
}

TEST_CASE("save writes to a Windows device") { CHECK_NOTHROW(hmmkit::save(make_model(), "NUL")); }

}  // namespace test_json_saving_windows

#endif
