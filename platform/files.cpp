#include "assay/platform/files.h"

#include <fcntl.h>

#include <cstdlib>
#include <cstring>

#include "assay/platform/descriptor.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void fail(std::string_view action, const fs::path& path, int error) {
  throw UserError("cannot {} {}: {}", action, path.string(), std::strerror(error));
}

void append_utf8(std::string& text, char32_t code) {
  const int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
  const unsigned lead = trailing == 0 ? 0 : 0xFF80U >> trailing;
  text.push_back(static_cast<char>(lead | code >> (6 * trailing)));
  for (int shift = 6 * (trailing - 1); shift >= 0; shift -= 6) {
    text.push_back(static_cast<char>(0x80 | (code >> shift & 0x3F)));
  }
}

std::string utf16_to_utf8(std::string_view bytes, bool big_endian) {
  const auto unit = [&](std::size_t at) -> char32_t {
    return static_cast<unsigned char>(bytes[at + (big_endian ? 0 : 1)]) << 8 |
           static_cast<unsigned char>(bytes[at + (big_endian ? 1 : 0)]);
  };
  std::string text;
  for (std::size_t at = 0; at + 1 < bytes.size(); at += 2) {
    char32_t code = unit(at);
    if ((code & 0xFC00) == 0xD800 && at + 3 < bytes.size()) {
      at += 2;
      code = 0x10000 + ((code & 0x3FF) << 10 | (unit(at) & 0x3FF));
    }
    append_utf8(text, code);
  }
  return text;
}

bool is_stream(const fs::path& path) {
  std::error_code ignored;
  return fs::is_other(fs::status(path, ignored));
}

/// Replacing a file goes through its links, so that they keep pointing at it.
fs::path link_target(const fs::path& path) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : target;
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

std::string to_utf8(std::string_view content) {
  if (content.starts_with("\xFF\xFE") || content.starts_with("\xFE\xFF")) {
    return utf16_to_utf8(content.substr(2), content.front() == '\xFE');
  }
  return std::string(content.substr(content.starts_with("\xEF\xBB\xBF") ? 3 : 0));
}

std::vector<Line> lines_of(std::string_view content) {
  std::string text = to_utf8(content);
  // Text pasted from a web page has no-break spaces. Two blanks take the place of their two bytes.
  for (std::size_t at = text.find("\xC2\xA0"); at != std::string::npos;
       at = text.find("\xC2\xA0", at)) {
    text.replace(at, 2, "  ");
  }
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

std::vector<Line> significant_lines(std::string_view content) {
  std::vector<Line> lines = lines_of(content);
  std::erase_if(lines, [](const Line& line) { return line.text.starts_with('#'); });
  return lines;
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
    const Descriptor stream(::open(path.c_str(), O_WRONLY | O_CLOEXEC));
    if (!stream || !stream.write_all(content)) {
      fail("write", path, errno);
    }
    return;
  }
  const fs::path target = link_target(path);
  const std::string draft = fmt::format("{}.{}.tmp", target.string(), ::getpid());
  const Descriptor file(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !file.write_all(content) || ::rename(draft.c_str(), target.c_str()) != 0) {
    const int error = errno;
    ::unlink(draft.c_str());
    fail("write", path, error);
  }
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
