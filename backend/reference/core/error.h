// What the library throws. Error text is built only once a check has failed.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

namespace assay::reference {

class Error : public std::exception {
 public:
  enum class Kind { invalid_argument, unsupported, failed };

  Error(Kind kind, std::string reason) : kind_(kind), message_(std::move(reason)) {}

  Kind kind() const { return kind_; }
  const char* what() const noexcept override { return message_.c_str(); }

  /// Starts the message with an operator's name. The outermost operator of a call has the last say.
  void blame(std::string_view name);

 private:
  Kind kind_;
  std::string message_;
  std::size_t prefix_length_ = 0;
};

[[noreturn, gnu::cold]] void throw_error(Error::Kind kind, fmt::string_view format,
                                         fmt::format_args arguments);

/// Throws because the operator's semantics forbid its arguments.
template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void refuse(const char* format, Arguments... arguments) {
  throw_error(Error::Kind::invalid_argument, format, fmt::make_format_args(arguments...));
}

}  // namespace assay::reference
