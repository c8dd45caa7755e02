#include "assay/opinfo/samples/growth.h"

#include <algorithm>

#include "assay/opinfo/samples/layouts.h"
#include "assay/opinfo/samples/long_dimensions.h"
#include "assay/opinfo/samples/tiles.h"

namespace assay::opinfo {
namespace {

/// Gives one axis of one operand this stride, if its last element is then less than `most` away.
bool spread(Draw& draw, Call& call, std::int64_t stride, std::int64_t most) {
  const std::vector slots = call.tensors();
  if (slots.empty()) {
    return false;
  }
  constexpr std::size_t most_tensors = 6;
  Geometry& geometry =
      slots[draw.choose("far tensor", std::min(slots.size(), most_tensors))].spec->geometry;
  Shape axes;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    if (geometry.sizes[axis] > 1 && (geometry.sizes[axis] - 1) * stride < most) {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) {
    return false;
  }
  geometry = with_stride(geometry.sizes, axes[draw.choose("far axis", axes.size())], stride);
  return true;
}

bool grow_dimensions(GrowingCall& growing) {
  const auto past = [](int exponent) { return (1L << exponent) + past_threshold; };
  switch (growing.draw().plan().growth) {
    case Growth::tiles:
      return pass_two_tiles(growing, /*whole=*/false);
    case Growth::whole_tiles:
      return pass_two_tiles(growing, /*whole=*/true);
    case Growth::large_tiles:
      return pass_two_large_tiles(growing);
    case Growth::models:
      return take_model_sizes(growing);
    case Growth::strips:
      return lengthen_beside_tiles(growing, past(12), 2 * small_tile, /*batches_too=*/true);
    case Growth::long_tiles:
      return lengthen_beside_tiles(growing, past(16), small_tile, /*batches_too=*/false);
    case Growth::odd_octaves:
      return take_octave(growing, /*aligned=*/false);
    case Growth::aligned_octaves:
      return take_octave(growing, /*aligned=*/true);
    case Growth::high_octaves:
      return take_high_octave(growing);
    case Growth::one_long:
      return lengthen_one(growing, past(16));
    case Growth::two_long:
      return lengthen_two(growing);
    case Growth::many_rows:
      return lengthen_one(growing, past(23)) && growing.row_length() <= short_row;
    case Growth::masked_runs:
      return mask_runs(growing);
    case Growth::none:
    case Growth::infinite_runs:
    case Growth::long_stride:
    case Growth::vast_stride:
      break;
  }
  return false;
}

}  // namespace

bool grow(Draw& draw, Call& call) {
  // A multiple of 8 keeps the rows aligned, as fast paths want them.
  constexpr std::int64_t past = 8;
  switch (draw.plan().growth) {
    case Growth::none:
      return true;
    case Growth::long_stride:
      return spread(draw, call, (1 << 16) + past, 1 << 19);
    case Growth::vast_stride:
      return spread(draw, call, (1L << 31) + past, 1L << 32);
    default:
      GrowingCall growing(draw, call);
      return !growing.dimensions().empty() && grow_dimensions(growing);
  }
}

}  // namespace assay::opinfo
