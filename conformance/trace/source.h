// The bytes of a trace, decompressed as they are asked for.
#pragma once

#include <memory>
#include <streambuf>

#include "assay/conformance/trace/recording.h"

struct gzFile_s;

namespace assay::conformance::trace {

/// Whatever goes wrong throws UserError with the path, from the constructor or from a read.
class Source : public std::streambuf {
 public:
  Source(std::filesystem::path path, const Limits& limits);

  /// Says that the parser has let go of what it read so far.
  void release() { held_ = 0; }
  bool at_end() const { return at_end_; }
  /// How many bytes have been read.
  std::uint64_t offset() const { return total_ - static_cast<std::uint64_t>(egptr() - gptr()); }
  /// Makes `text`, of at most `put_back_bytes`, the next to be read. A read must come before it.
  void put_back(std::string_view text);

  [[noreturn]] void refuse(std::string_view cause) const;
  [[noreturn]] void refuse_as_truncated() const;

  static constexpr std::size_t put_back_bytes = 64;

 protected:
  int_type underflow() override;

 private:
  void check_size(std::uint64_t bytes) const;

  std::filesystem::path path_;
  Limits limits_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::uint64_t total_ = 0;
  std::size_t held_ = 0;
  bool at_end_ = false;
};

/// "8 GiB", "16 MiB" or "100 bytes".
std::string show_bytes(std::uint64_t bytes);

}  // namespace assay::conformance::trace
