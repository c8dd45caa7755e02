#include "assay/conformance/trace/source.h"

#include <zlib.h>

#include <cerrno>
#include <system_error>

#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"

namespace assay::conformance::trace {

Source::Source(std::filesystem::path path, const Limits& limits)
    : path_(std::move(path)), limits_(limits), file_(nullptr, gzclose), buffer_(1 << 16) {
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
  const int count = gzread(file_.get(), buffer_.data(), buffer_.size());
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
  setg(buffer_.data(), buffer_.data(), buffer_.data() + count);
  return traits_type::to_int_type(buffer_.front());
}

std::string show_bytes(std::uint64_t bytes) {
  return bytes >> 30 > 0   ? fmt::format("{} GiB", bytes >> 30)
         : bytes >> 20 > 0 ? fmt::format("{} MiB", bytes >> 20)
                           : fmt::format("{} bytes", bytes);
}

}  // namespace assay::conformance::trace
