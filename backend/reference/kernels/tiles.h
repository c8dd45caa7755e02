// Finds the copies that transpose, which every device does tile by tile.
#pragma once

#include <optional>

#include "assay/reference/kernels/walk.h"

namespace assay::reference {

/// A copy as a stack of matrices, whose target is closest along `across` and source along `down`.
struct Transposition {
  Walk::Dimension across;
  Walk::Dimension down;
  Walk matrices;  ///< Over the first element of each.
};

/// For a walk over a target and a source. Nothing if rows already read the source in order, or if
/// the matrices would be too thin to repay tiles.
std::optional<Transposition> find_transposition(const Walk& walk);

}  // namespace assay::reference
