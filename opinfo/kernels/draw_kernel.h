#pragma once

#include "assay/opinfo/kernels/description.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

/// Sets each argument of a call. It draws large sizes itself, since they must keep the relations.
void draw_kernel(Draw& draw, const KernelDescription& kernel);

}  // namespace assay::opinfo
