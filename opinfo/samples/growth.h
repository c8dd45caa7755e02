// Grows a small call to the sizes at which kernels take their main paths.
#pragma once

#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

/// About how many elements of a plain operator take as long to judge as this valid call.
double effort_of(const OpInfo& info, const Call& call, const Meta& meta);

/// False if the call is not valid, or would be too expensive to judge.
bool grow(Draw& draw, Call& call);

}  // namespace assay::opinfo
