// Finds sizes that keep a kernel's limits and relations.
#pragma once

#include "assay/opinfo/kernels/description.h"

namespace assay::opinfo {

/// The places of all the dimensions, with those first whose wanted size matters most.
using Priorities = std::vector<std::size_t>;

/// With this dimension first, and the others in their own order.
Priorities led_by(const KernelDescription& kernel, std::size_t dimension);

/// Allowed sizes that are near the wanted ones. With `exact`, the first dimension gets just what is
/// wanted. The search is bounded, so an empty answer is no proof that there are none.
std::optional<Sizes> nearest_sizes(const KernelDescription& kernel, const Sizes& wanted,
                                   Priorities priorities, bool exact = false);

/// Throws UserError, with the relations that are to blame, if the search finds none.
Sizes smallest_sizes(const KernelDescription& kernel);

}  // namespace assay::opinfo
