// What is known of PyTorch's operators by name, whether or not they are in the catalogue.
#pragma once

#include <string_view>

namespace assay::conformance::trace {

/// PyTorch defines it by the other operators that it calls, so a backend need not have it.
bool is_composite(std::string_view name);

/// It makes a view, allocates or answers a question. It computes only if a call inside it does, as
/// when `reshape` has to copy.
bool is_passive(std::string_view name);

}  // namespace assay::conformance::trace
