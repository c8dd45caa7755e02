// Grows a call in all of its dimensions at once. Each function returns false if it cannot.
#pragma once

#include "assay/opinfo/samples/growing_call.h"

namespace assay::opinfo {

/// A kernel has paths for no remainder at all and for one everywhere, and each gets its rows. The
/// channels of an image pass two tiles with its plane, or else two of its sides do.
bool pass_two_tiles(GrowingCall& growing, bool whole);

bool pass_two_large_tiles(GrowingCall& growing);

bool take_model_sizes(GrowingCall& growing);

/// One dimension gets this length, and each other one a tile with this side. An image's plane stays
/// small. With `batches_too`, the one may be a batch, which then just passes a tile.
bool lengthen_beside_tiles(GrowingCall& growing, std::int64_t length, std::int64_t side,
                           bool batches_too);

}  // namespace assay::opinfo
