#pragma once

#include <vector>

#include "assay/opinfo/call/call.h"
#include "assay/opinfo/oracle/dtype_set.h"
#include "assay/opinfo/samples/pairs.h"

namespace assay::opinfo {

/// Kinds of shape. The numbers are the thresholds around which kernels change strategy.
enum class Size : std::uint8_t {
  small,      ///< Every dimension from 2 to 5, as far as the rank allows.
  with_ones,  ///< Some dimensions have size 1.
  square,     ///< All dimensions are equal, so that mixing them up is no error.
  empty,      ///< One dimension has size 0.
  long_16,    ///< One dimension is around a vector's length, from 8 to 131.
  long_256,   ///< One dimension is around the threshold.
  long_1024,
  long_4096,
  long_65536,
  past_65536,  ///< Where a 16-bit index stops counting.
  past_2_24,   ///< Where float32 stops counting.
  past_2_31,   ///< Where a 32-bit index stops counting.
  past_2_32,   ///< Where an unsigned one does.
  area_256,    ///< The product of two dimensions is around the threshold.
  area_1024,
  area_65536,
  volume_65536,  ///< The product of up to four dimensions is just past the threshold.
  blocks,        ///< Up to three dimensions each span a few tiles.
};

/// How a call that was drawn small is then grown. All but those of strides need working dimensions.
enum class Growth : std::uint8_t {
  none,
  tiles,            ///< All pass two tiles of 64, and some or all leave a remainder.
  whole_tiles,      ///< All are three tiles of 64.
  models,           ///< To the sizes of a real layer.
  odd_octaves,      ///< One is odd, between two neighbouring powers of two from 32 to 4,096.
  aligned_octaves,  ///< The same, but a multiple of 16.
  high_octaves,     ///< The same past 4,096 and up to 2^18, for one that is summed or sorted along.
  one_long,         ///< One passes 65,535.
  two_long,         ///< The product of two does.
  long_tiles,       ///< One does, and the others fill a small tile.
  strips,           ///< One passes 4,096, or a batch 64, and the others fill two small tiles.
  large_tiles,      ///< All pass two tiles of 256.
  many_rows,        ///< One passes 2^23, and each result still has few terms.
  masked_runs,      ///< Lines are long, and mostly masked.
  infinite_runs,    ///< For a user's kernel: the same with -inf, on lines past 65,535.
  long_stride,      ///< A stride of one tensor passes 65,535.
  vast_stride,      ///< One passes 2^31.
};

/// Which features the samples of one pass vary. What is left out stays plain.
struct Plan {
  std::vector<Dtype> dtypes;
  DtypeSet other_dtypes = dtypes::all;  ///< For the operands and targets that differ.
  std::vector<Size> sizes = {Size::small};
  std::vector<Values> values = {Values::normal};
  Shape lengths;  ///< If given, these replace `sizes` as the length of the last dimension.
  std::int64_t min_rank = 0;
  std::int64_t max_rank = 10;
  std::int64_t max_small_count = 120;  ///< The elements of a shape that has no long dimension.
  std::uint32_t seed_step = 1;         ///< The seed of each call is a multiple of this.
  /// For a user's kernel: the elements of the operands and of the steps of its reference.
  double most_cost = 1e5;

  Growth growth = Growth::none;
  Cover cover = Cover::pairs;
  bool each_special = false;  ///< The first operand is one special value throughout.
  bool along_length = false;  ///< A `dim` names the longest dimension.
  bool hard_scalars = false;  ///< Scalars take special and out-of-range values too.
  bool layouts = false;
  bool odd_outs = false;    ///< `out` may be empty, or of a wider dtype.
  bool promotion = false;   ///< Operands differ in dtype, and may be 0-dim or plain numbers.
  bool overlap = false;     ///< Two tensors share a buffer.
  bool long_lists = false;  ///< Lists have up to hundreds of members.
  bool one_member = false;  ///< A list whose members are treated alike has only one.
  bool flawed = false;      ///< One thing about the call is invalid.
  bool scouting = false;    ///< The draw is only to show its choices, so no dimension becomes long.
  bool gradients = false;   ///< Operands stay where the operator is differentiable.
};

}  // namespace assay::opinfo
