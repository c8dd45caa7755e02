#include "assay/reference/core/error.h"

namespace assay::reference {

void Error::blame(std::string_view name) {
  const std::string prefix = fmt::format("{}: ", name);
  message_.replace(0, prefix_length_, prefix);
  prefix_length_ = prefix.size();
}

void throw_error(Error::Kind kind, fmt::string_view format, fmt::format_args arguments) {
  throw Error(kind, fmt::vformat(format, arguments));
}

}  // namespace assay::reference
