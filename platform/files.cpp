#include "assay/platform/files.h"

#include <fcntl.h>
#include <iconv.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <tuple>

#include "assay/platform/descriptor.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw UserError("cannot {} {}: {}", action, path.string(), std::strerror(error));
}

/// The bytes start with a byte order mark.
std::string utf16_to_utf8(std::string_view bytes, std::string_view source) {
  std::string text(2 * bytes.size(), '\0');
  char* input = const_cast<char*>(bytes.data());
  char* output = text.data();
  std::size_t unread = bytes.size();
  std::size_t room = text.size();
  iconv_t decoder = ::iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(decoder) == -1) {
    throw UserError("{} is UTF-16, for which this system has no decoder; save it as UTF-8", source);
  }
  ::iconv(decoder, &input, &unread, &output, &room);
  ::iconv_close(decoder);
  text.resize(text.size() - room);
  if (unread > 0) {
    throw UserError("{} is damaged UTF-16: line {} has half of a {}; mend it, or save it as UTF-8",
                    source, std::ranges::count(text, '\n') + 1,
                    unread == 1 ? "character" : "surrogate pair");
  }
  return text;
}

/// A device, a pipe, or a file to which the shell's >> has sent standard output or error.
bool is_stream(const fs::path& path) {
  std::error_code ignored;
  const auto appends_to_it = [&](int number) {
    return (::fcntl(number, F_GETFL) & O_APPEND) != 0 &&
           fs::equivalent(path, fmt::format("/proc/self/fd/{}", number), ignored);
  };
  return fs::is_other(fs::status(path, ignored)) || appends_to_it(STDOUT_FILENO) ||
         appends_to_it(STDERR_FILENO);
}

/// Replacing a file goes through its links, so that they keep pointing at it. That includes links
/// to a file that is not there yet.
fs::path link_target(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  if (error) {
    return path;
  }
  const fs::path missing = fs::read_symlink(target, error);
  const bool dangles = !error && ::access(target.c_str(), F_OK) != 0 && errno == ENOENT;
  return dangles && fs::exists((target.parent_path() / missing).parent_path(), error)
             ? link_target(target.parent_path() / missing)
             : target;
}

/// As far as the system allows: only root may give a file away, and some mounts have no modes.
void copy_permissions(const fs::path& original, const Descriptor& copy) {
  struct stat status = {};
  if (::stat(original.c_str(), &status) == 0) {
    std::ignore = ::fchown(copy.get(), status.st_uid, status.st_gid);
    ::fchmod(copy.get(), status.st_mode & ALLPERMS);
  }
}

/// Waits for the lock on the file, which it makes if need be. The last holder may have replaced the
/// file, and the lock is then that of the new one.
Descriptor lock(const fs::path& path) {
  while (true) {
    Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
    if (!file) {
      fail("write", path, errno);
    }
    // Some network file systems have no locks, and nothing better can be done on those.
    if (::flock(file.get(), LOCK_EX) != 0 && errno == EINTR) {
      continue;
    }
    struct stat locked = {};
    struct stat named = {};
    if (::fstat(file.get(), &locked) == 0 && ::stat(path.c_str(), &named) == 0 &&
        locked.st_ino == named.st_ino) {
      return file;
    }
  }
}

}  // namespace

std::string read_file(const fs::path& path, std::size_t max_bytes) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) {
    fail("read", path, errno);
  }
  std::string content;
  for (errno = 0; file.read_into(content); errno = 0) {
    if (content.size() > max_bytes) {
      throw UserError("{} is larger than the limit of {} bytes", path.string(), max_bytes);
    }
  }
  if (errno != 0 && errno != EINTR) {
    fail("read", path, errno);
  }
  return content;
}

std::string to_utf8(std::string_view content, std::string_view source) {
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) {
    return utf16_to_utf8(content, source);
  }
  return std::string(content.substr(content.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::vector<Line> lines_of(std::string_view content, std::string_view source) {
  const std::string text = with_plain_blanks(to_utf8(content, source));
  std::vector<Line> lines;
  std::string_view rest = text;
  for (int number = 1; !rest.empty(); ++number) {
    const std::size_t end = std::min(rest.find_first_of("\r\n"), rest.size());
    const std::string_view line = trim(rest.substr(0, end));
    if (!line.empty()) {
      lines.push_back({number, std::string(line)});
    }
    rest.remove_prefix(end);
    rest.remove_prefix(std::min<std::size_t>(rest.size(), rest.starts_with("\r\n") ? 2 : 1));
  }
  return lines;
}

std::vector<Line> significant_lines(std::string_view content, std::string_view source) {
  std::vector<Line> lines = lines_of(content, source);
  std::erase_if(lines, [](const Line& line) { return line.text.starts_with('#'); });
  return lines;
}

bool would_replace(const fs::path& output, const fs::path& other) {
  std::error_code ignored;
  return !is_stream(output) &&
         (fs::equivalent(output, other, ignored) || link_target(output) == link_target(other));
}

void check_writable(const fs::path& path) {
  std::error_code ignored;
  if (fs::is_directory(path, ignored)) {
    fail("write", path, EISDIR);
  }
  const fs::path needed = is_stream(path) ? path : link_target(path).parent_path() / "";
  if (::access(needed.c_str(), W_OK) != 0) {
    fail("write", path, errno);
  }
}

void write_file(const fs::path& path, std::string_view content) {
  if (is_stream(path)) {
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC));
    if (!stream || !stream.write_all(content)) {
      fail("write", path, errno);
    }
    return;
  }
  const fs::path target = link_target(path);
  const std::string draft = fmt::format("{}.{}.tmp", target.string(), ::getpid());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file) {
    fail("write", path, errno);
  }
  copy_permissions(target, file);
  if (!file.write_all(content) || ::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(draft.c_str());
    fail("write", path, error);
  }
}

void update_file(const fs::path& path, std::size_t max_bytes,
                 const std::function<std::string(std::string_view)>& change) {
  if (is_stream(path)) {
    write_file(path, change(""));
    return;
  }
  const Descriptor held = lock(path);
  write_file(path, change(read_file(path, max_bytes)));
}

TemporaryDirectory::TemporaryDirectory() {
  std::string pattern = fs::temp_directory_path() / "assay-XXXXXX";
  if (::mkdtemp(pattern.data()) == nullptr) {
    fail("create", pattern, errno);
  }
  path_ = pattern;
}

TemporaryDirectory::~TemporaryDirectory() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace assay
