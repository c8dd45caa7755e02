#pragma once

#include "assay/opinfo/kernels/description.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

/// Sizes of the plan's kind, as far as the kernel's limits and the plan's cost allow. `focus` is
/// the dimension to make long, if the caller has chosen one.
Sizes draw_sizes(Draw& draw, const KernelDescription& kernel, std::optional<std::size_t> focus);

/// Changes the sizes so that they just break one limit or relation, unless the draw leaves them.
void maybe_break_limit(Draw& draw, const KernelDescription& kernel, Sizes& sizes);

}  // namespace assay::opinfo
