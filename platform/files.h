// Reading and writing the files that users name. Every failure is a UserError with the path.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

/// The file's bytes. Refuses a file of more than `max_bytes`.
std::string read_file(const std::filesystem::path& path, std::size_t max_bytes);

/// Text as UTF-8 without a byte order mark, from that or from UTF-8 or UTF-16 with one. Refuses
/// damaged UTF-16, calling it `source`.
std::string to_utf8(std::string_view content, std::string_view source);

struct Line {
  int number;  ///< From 1.
  std::string text;
};

/// The lines of a file that people edit, however their editor saved it: UTF-8 with or without a
/// byte order mark, UTF-16 with one, and any line ending. Lines are trimmed, and blank ones left
/// out. A no-break space becomes a blank. Errors call the file `source`.
std::vector<Line> lines_of(std::string_view content, std::string_view source = "the file");

/// The same without those that start with #.
std::vector<Line> significant_lines(std::string_view content, std::string_view source = "the file");

/// Whether writing to `output` would replace the file `other`, however the two are spelt or linked.
/// Neither has to exist. Devices and pipes are never replaced.
bool would_replace(const std::filesystem::path& output, const std::filesystem::path& other);

/// Fails now if `write_file` would fail later for want of a folder or of permission.
void check_writable(const std::filesystem::path& path);

/// Replaces the file atomically: a reader sees the old content or the new, never a part.
/// It keeps its permissions. Devices and pipes, such as /dev/stdout, are written directly.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Replaces the file with what `change` makes of its bytes, which are none if it is missing or is a
/// device. Processes that update one file in this way take turns, so that no change is lost.
void update_file(const std::filesystem::path& path, std::size_t max_bytes,
                 const std::function<std::string(std::string_view)>& change);

/// A new, empty folder that is removed with its content on destruction.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace assay
