#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace assay {

/// The job cannot be done: bad usage, a bad file, a missing tool. `assay` prints the message,
/// which names the cause and what to do, and exits with status 2.
class UserError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit UserError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace assay
