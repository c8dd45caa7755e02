#include "assay/conformance/trace/source.h"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"

namespace assay::conformance::trace {
namespace {

constexpr unsigned read_bytes = 1 << 16;

}  // namespace

Source::Source(std::filesystem::path path, const Limits& limits)
    : path_(std::move(path)),
      limits_(limits),
      file_(nullptr, gzclose),
      buffer_(put_back_bytes + read_bytes) {
  file_.reset(gzopen(path_.c_str(), "rbe"));
  if (!file_) {
    refuse("cannot be read: " + std::generic_category().message(errno));
  }
  if (std::filesystem::is_regular_file(path_)) {
    check_size(std::filesystem::file_size(path_));
  }
}

void Source::refuse(std::string_view cause) const {
  throw UserError("{} {}", path_.string(), cause);
}

void Source::refuse_as_truncated() const {
  refuse(fmt::format("is truncated: its JSON breaks off after {} bytes", total_));
}

void Source::put_back(std::string_view text) {
  setg(buffer_.data(), gptr() - text.size(), egptr());
  std::ranges::copy(text, gptr());
}

void Source::check_size(std::uint64_t bytes) const {
  if (bytes > limits_.file_bytes) {
    refuse(fmt::format("is larger than the limit of {} for a trace; record fewer steps",
                       show_bytes(limits_.file_bytes)));
  }
}

Source::int_type Source::underflow() {
  if (interrupted()) {
    throw UserError("interrupted");
  }
  if (held_ > limits_.value_bytes) {
    refuse(fmt::format("has a string or a stretch without data of more than the limit of {}",
                       show_bytes(limits_.value_bytes)));
  }
  char* const start = buffer_.data() + put_back_bytes;
  const int count = gzread(file_.get(), start, read_bytes);
  if (count <= 0) {
    const int system_error = errno;
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status != Z_OK) {
      refuse(status == Z_ERRNO ? "cannot be read: " + std::generic_category().message(system_error)
             : status == Z_BUF_ERROR ? "is truncated: its compressed data end early"
                                     : "is damaged: its compressed data are not valid gzip");
    }
    at_end_ = true;
    return traits_type::eof();
  }
  held_ += count;
  total_ += count;
  check_size(total_);
  setg(start, start, start + count);
  return traits_type::to_int_type(*start);
}

std::string show_bytes(std::uint64_t bytes) {
  return bytes >> 30 > 0   ? fmt::format("{} GiB", bytes >> 30)
         : bytes >> 20 > 0 ? fmt::format("{} MiB", bytes >> 20)
                           : fmt::format("{} bytes", bytes);
}

}  // namespace assay::conformance::trace
