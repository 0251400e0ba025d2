// Saving to the file system: no data is lost, for any type of destination file.
#include <hmmkit/json.hpp>

#include <csignal>
#include <sstream>

#include "fixtures/models.hpp"
#include "support/scratch_directory.hpp"
#include "support/thrown.hpp"

#ifdef __linux__
#include <grp.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#endif

namespace test_json_saving {

namespace fs = std::filesystem;
using namespace hmmkit;
using support::check_message;
using support::read_file_contents;
using SymbolModel = Model<double, Discrete<double>>;

SymbolModel make_saved_model() { return fixtures::make_fixture_model(fixtures::make_fixture_discrete()); }

std::string format_saved_model() {
  std::ostringstream stream;
  save(make_saved_model(), stream);
  return stream.str();
}

#ifdef _WIN32
constexpr std::size_t max_name_length = 150;  // the limit of 260 applies to the whole path
#else
constexpr std::size_t max_name_length = 250;
#endif

TEST_CASE("save replaces a file and leaves no temporary file") {
  const support::ScratchDirectory directory;
  const fs::path path = directory / std::string(max_name_length, 'm');
  std::ofstream{path} << std::string(10'000, 'x');
  save(make_saved_model(), path);
  CHECK(read_file_contents(path) == format_saved_model());
  CHECK(load<SymbolModel>(path).transition() == make_saved_model().transition());
  CHECK(directory.count_entries() == 1);
}

TEST_CASE("save and load accept a path with non-ASCII characters") {
  const support::ScratchDirectory directory;
  const fs::path path = directory / "." / u8"mod\u00e8le \u6a21\u578b.json";
  check_message<FileError>([&] { return load<SymbolModel>(path); }, {"mod\xc3\xa8le"});
  save(make_saved_model(), path);
  save(make_saved_model(), path);
  CHECK(load<SymbolModel>(path).transition() == make_saved_model().transition());
  CHECK(directory.count_entries() == 1);
}

TEST_CASE("JsonWriter escapes quotes and backslashes and control characters in a string") {
  const std::string word = "a\"b\\c\n\x01\x1f \xc3\xa8";
  detail::Field<double> root;
  FieldWriter<double>{root}.word("name", word);
  CHECK(nlohmann::json::parse(detail::JsonWriter<double>{}(root))["name"] == word);
}

TEST_CASE("save and load throw a FileError that names an unusable path or stream") {
  const support::ScratchDirectory directory;
  check_message<FileError>([&] { save(make_saved_model(), directory / "absent/m.json"); },
                           {"cannot save", "m.json", "No such"});
  check_message<FileError>([&] { save(make_saved_model(), directory / "."); }, {"cannot save", "directory"});
  check_message<FileError>([&] { save(make_saved_model(), ""); }, {"cannot save"});
  check_message<FileError>([&] { return load<SymbolModel>(directory / "m.json"); }, {"m.json", "No such"});
  check_message<FileError>([&] { return load<SymbolModel>(directory / "."); }, {"cannot read", "directory"});
  std::fstream closed{directory / "absent/m.json"};
  check_message<FileError>([&] { save(make_saved_model(), closed); }, {"stream"});
  check_message<FileError>([&] { return load<SymbolModel>(closed); }, {"stream"});
  CHECK(directory.count_entries() == 0);
}

#ifdef __linux__

/// Saves in a child process, after `prepare`. Returns its status: minus the signal that killed it, or an exit
/// code of 1 for a `FileError` whose message has `expected_message`.
int save_in_child(const fs::path& path, void (*prepare)(), std::string_view expected_message = "") {
  const SymbolModel model = make_saved_model();
  const pid_t child = fork();
  if (child == 0) {
    prepare();
    try {
      save(model, path);
    } catch (const FileError& error) {
      if (std::string_view{error.what()}.find(expected_message) != std::string_view::npos) _exit(1);
      std::fputs(error.what(), stderr);
      _exit(3);
    }
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
}

constexpr uid_t unprivileged_id = 65534;
constexpr gid_t shared_group = 12345;

/// Root may write to anything, so it becomes a user who is also in `shared_group`.
void drop_privileges() {
  if (geteuid() != 0) return;
  if (setgroups(1, &shared_group) != 0 || setegid(unprivileged_id) != 0 || seteuid(unprivileged_id) != 0)
    _exit(2);
}

void create_old_file(const fs::path& path, unsigned mode) {
  std::ofstream{path} << "old";
  fs::permissions(path, static_cast<fs::perms>(mode));
}

std::string read_attribute(const fs::path& path, const char* name) {
  std::string value(1024, '\0');
  value.resize(static_cast<std::size_t>(
      std::max<ssize_t>(getxattr(path.c_str(), name, value.data(), value.size()), 0)));
  return value;
}

/// The kernel's encoding of `user::rw- user:65534:rw- group::BITS mask::rw- other::---`.
std::string encode_access_list(char group_bits) {
  const std::string no_id(4, '\xff');
  const auto encode_entry = [](char tag, char bits, const std::string& id) {
    return std::string{tag, 0, bits, 0} + id;
  };
  return std::string{2, 0, 0, 0} + encode_entry(1, 6, no_id) + encode_entry(2, 6, {'\xfe', '\xff', 0, 0}) +
         encode_entry(4, group_bits, no_id) + encode_entry(16, 6, no_id) + encode_entry(32, 0, no_id);
}

bool write_attribute(const fs::path& path, const char* name, const std::string& value) {
  return setxattr(path.c_str(), name, value.data(), value.size(), 0) == 0;
}

void limit_file_size_to_100_bytes(void (*signal_handler)(int)) {
  const rlimit limit{100, 100};
  setrlimit(RLIMIT_FSIZE, &limit);
  std::signal(SIGXFSZ, signal_handler);
}

TEST_CASE("a failed or interrupted save leaves the existing file intact") {
  const support::ScratchDirectory directory;
  const fs::path path = directory / "m.json";
  std::ofstream{path} << "old";
  CHECK(save_in_child(path, [] { limit_file_size_to_100_bytes(SIG_IGN); }) == 1);
  CHECK_THROWS_AS(save(make_saved_model(), path, {.max_bytes = 10}), InvalidModel);
  CHECK(directory.count_entries() == 1);
  CHECK(save_in_child(path, [] { limit_file_size_to_100_bytes([](int) { std::raise(SIGKILL); }); }) ==
        -SIGKILL);

  fs::permissions(directory / ".", fs::perms::all);
  fs::permissions(path, fs::perms{0444});
  CHECK(save_in_child(path, drop_privileges, "m.json: Permission denied") == 1);
  CHECK(read_file_contents(path) == "old");
}

TEST_CASE("save preserves symbolic links and permissions") {
  const support::ScratchDirectory directory;
  fs::create_symlink("m.json", directory / "link");
  save(make_saved_model(), directory / "link");
  std::ofstream{directory / "plain"} << "";
  CHECK(fs::status(directory / "m.json").permissions() == fs::status(directory / "plain").permissions());
  std::ofstream{directory / "m.json"} << "old";
  fs::permissions(directory / "m.json", fs::perms{0640});
  save(make_saved_model(), directory / "link");
  CHECK(fs::is_symlink(directory / "link"));
  CHECK(read_file_contents(directory / "m.json") == format_saved_model());
  CHECK(fs::status(directory / "m.json").permissions() == fs::perms{0640});

  fs::create_symlink("loop", directory / "loop");
  check_message<FileError>([&] { save(make_saved_model(), directory / "loop"); }, {"symbolic links"});
}

TEST_CASE("save preserves a file's access list and attributes and adds no inherited entry") {
  const support::ScratchDirectory directory;
  create_old_file(directory / "listed", 0600);
  create_old_file(directory / "unlisted", 0640);
  if (!write_attribute(directory / "listed", "system.posix_acl_access", encode_access_list(0))) {
    HMMKIT_SKIP("the temporary directory has no access lists");
  }
  const bool has_user_attribute = write_attribute(directory / "listed", "user.origin", "laboratory");
  REQUIRE(write_attribute(directory / ".", "system.posix_acl_default", encode_access_list(4)));
  for (const char* name : {"listed", "unlisted", "new"}) save(make_saved_model(), directory / name);
  CHECK(read_attribute(directory / "listed", "system.posix_acl_access") == encode_access_list(0));
  CHECK(read_attribute(directory / "listed", "user.origin") == (has_user_attribute ? "laboratory" : ""));
  CHECK(read_attribute(directory / "unlisted", "system.posix_acl_access").empty());
  CHECK(fs::status(directory / "unlisted").permissions() == fs::perms{0640});
  CHECK(read_attribute(directory / "new", "system.posix_acl_access") == encode_access_list(4));
}

TEST_CASE("save names a read-only directory as the reason that a writable file cannot be replaced") {
  const support::ScratchDirectory directory;
  create_old_file(directory / "m.json", 0666);
  fs::permissions(directory / ".", fs::perms{0555});
  CHECK(save_in_child(
            directory / "m.json", drop_privileges,
            "replaced atomically, and is unchanged: cannot create a temporary file in the directory") == 1);
  fs::permissions(directory / ".", fs::perms{0755});
  CHECK(read_file_contents(directory / "m.json") == "old");
}

TEST_CASE("save over another user's file preserves every group's permissions or reports the cause") {
  if (geteuid() != 0) HMMKIT_SKIP("only root can create another user's file");
  const support::ScratchDirectory directory;
  const fs::path path = directory / "m.json";
  fs::permissions(directory / ".", fs::perms::all);
  const auto create_owned_file = [&](uid_t owner, gid_t group, unsigned mode) {
    create_old_file(path, mode);
    REQUIRE(chown(path.c_str(), owner, group) == 0);
  };
  const auto check_replaced = [&](uid_t owner, gid_t group, unsigned mode) {
    struct stat status{};
    REQUIRE(stat(path.c_str(), &status) == 0);
    CHECK(std::tuple{status.st_uid, status.st_gid, status.st_mode & 07777} == std::tuple{owner, group, mode});
    CHECK(read_file_contents(path) == format_saved_model());
  };
  SECTION("root keeps the owner") {
    create_owned_file(7, 8, 0640);
    save(make_saved_model(), path);
    check_replaced(7, 8, 0640);
  }
  SECTION("a group member preserves the group") {
    create_owned_file(7, shared_group, 0660);
    CHECK(save_in_child(path, drop_privileges) == 0);
    check_replaced(unprivileged_id, shared_group, 0660);
  }
  SECTION("a group with the same permissions as others may change") {
    create_owned_file(7, 8, 0666);
    CHECK(save_in_child(path, drop_privileges) == 0);
    check_replaced(unprivileged_id, unprivileged_id, 0666);
  }
  SECTION("a group with the same access list permissions as others may change") {
    create_owned_file(unprivileged_id, 8, 0600);
    if (!write_attribute(path, "system.posix_acl_access", encode_access_list(0)))
      HMMKIT_SKIP("no access lists");
    CHECK(save_in_child(path, drop_privileges) == 0);
    CHECK(read_attribute(path, "system.posix_acl_access") == encode_access_list(0));
  }
  SECTION("save throws if the group would lose access") {
    create_owned_file(unprivileged_id, 8, 0640);
    CHECK(save_in_child(path, drop_privileges, "the same owner, group") == 1);
    CHECK(read_file_contents(path) == "old");
  }
  SECTION("save throws if the owner would lose access") {
    create_owned_file(7, shared_group, 0600);
    if (!write_attribute(path, "system.posix_acl_access", encode_access_list(4)))
      HMMKIT_SKIP("no access lists");
    CHECK(save_in_child(path, drop_privileges, "the same owner, group") == 1);
    CHECK(read_file_contents(path) == "old");
    REQUIRE(write_attribute(path, "system.posix_acl_access", encode_access_list(6)));
    CHECK(save_in_child(path, drop_privileges) == 0);
  }
  SECTION("save throws in a sticky directory") {
    create_owned_file(7, 8, 0666);
    fs::permissions(directory / ".", fs::perms::sticky_bit, fs::perm_options::add);
    CHECK(save_in_child(path, drop_privileges, "sticky") == 1);
    CHECK(read_file_contents(path) == "old");
  }
  CHECK(directory.count_entries() == 1);
}

TEST_CASE("save writes to a pipe or an open descriptor without replacing it") {
  const support::ScratchDirectory directory;
  REQUIRE(mkfifo((directory / "pipe").c_str(), 0600) == 0);
  const detail::Descriptor reader{open((directory / "pipe").c_str(), O_RDONLY | O_NONBLOCK)};
  save(make_saved_model(), directory / "pipe");
  std::string received(format_saved_model().size(), ' ');
  CHECK(read(reader.get_number(), received.data(), received.size()) == std::ssize(received));
  CHECK(received == format_saved_model());

  // As /dev/stdout is, when the output goes to a file.
  const detail::Descriptor log{open((directory / "log").c_str(), O_WRONLY | O_CREAT, 0600)};
  fs::create_symlink("/proc/self/fd/" + std::to_string(log.get_number()), directory / "stdout");
  log.write("before");
  save(make_saved_model(), directory / "stdout");
  log.write("after");
  CHECK(read_file_contents(directory / "log") == "before" + format_saved_model() + "after");
}

#endif

}  // namespace test_json_saving
