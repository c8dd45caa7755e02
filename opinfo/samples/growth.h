// Grows a small call to the sizes at which kernels take their main paths.
#pragma once

#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

/// Does what the plan's `growth` says. False if the call cannot grow so, or would then be too
/// expensive to judge.
bool grow(Draw& draw, Call& call);

}  // namespace assay::opinfo
