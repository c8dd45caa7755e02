#pragma once

#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

/// A sample of `convolution` or `convolution_backward`. It draws the image that the filters slide
/// over, which is the output of a transposed convolution and the input of any other.
void draw_convolution(Draw& draw);

/// The sizes of the real layers whose windows it draws, as `Models` has them.
std::vector<std::string_view> convolution_layers();

}  // namespace assay::opinfo
