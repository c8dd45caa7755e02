#include "assay/reference/kernels/tiles.h"

#include <algorithm>
#include <cstdlib>

namespace assay::reference {

std::optional<Transposition> find_transposition(const Walk& walk) {
  constexpr std::int64_t thinnest = 16;
  int down = 0;
  for (int d = 1; d < walk.rank; ++d) {
    const std::int64_t step = std::abs(walk.dims[d].steps[1]);
    if (walk.dims[d].size >= thinnest && step != 0 && step < std::abs(walk.dims[down].steps[1])) {
      down = d;
    }
  }
  if (down == 0 || walk.dims[0].size < thinnest) {
    return std::nullopt;
  }
  Transposition found = {walk.dims[0], walk.dims[down], walk};
  Walk& matrices = found.matrices;
  matrices.numel /= found.across.size * found.down.size;
  matrices.rank = std::max(1, walk.rank - 2);
  matrices.dims[0] = {1, {}};
  std::copy(walk.dims + down + 1, walk.dims + walk.rank,
            std::copy(walk.dims + 1, walk.dims + down, matrices.dims));
  return found;
}

}  // namespace assay::reference
