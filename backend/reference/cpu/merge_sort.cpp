// A stable merge sort of many lines at once. Each position of a pass fills one piece of its output,
// and finds the inputs for it by bisection, so one long line keeps as many threads busy as many
// short ones.
#include <utility>

#include "assay/reference/core/factories.h"
#include "assay/reference/cpu/driver.h"
#include "assay/reference/kernels/each.h"

namespace assay::reference::cpu {
namespace {

/// What both passes know: contiguous lines of keys, each key with its original place in the line.
struct SortPass : Body {
  static constexpr DtypeSet dtypes = ordered_dtypes;
  static constexpr std::int64_t piece = 32;

  struct Piece {
    std::int64_t line;  ///< Where the line starts.
    std::int64_t begin;
    std::int64_t end;
  };

  std::int64_t pieces_per_line() const { return (length - 1) / piece + 1; }

  std::int64_t within_line(std::int64_t place) const { return place < length ? place : length; }

  Piece piece_at(std::int64_t position) const {
    const std::int64_t begin = position % pieces_per_line() * piece;
    return {position / pieces_per_line() * length, begin, within_line(begin + piece)};
  }

  /// NaN is greater than any number.
  template <class T>
  bool precedes(T first, T second) const {
    const T low = descending ? second : first;
    const T high = descending ? first : second;
    return low < high || (high != high && low == low);  // NOLINT(misc-redundant-expression): NaN.
  }

  Elements keys;
  Elements places;
  std::int64_t length;
  bool descending;
};

/// Sorts each piece where it lies, by insertion.
struct SortPieces : SortPass {
  template <class T>
  void at(std::int64_t position) const {
    const Piece own = piece_at(position);
    T* const key = keys.as<T>() + own.line;
    std::int64_t* const place = places.as<std::int64_t>() + own.line;
    for (std::int64_t next = own.begin; next < own.end; ++next) {
      const T inserted = key[next];
      std::int64_t hole = next;
      for (; hole > own.begin && precedes(inserted, key[hole - 1]); --hole) {
        key[hole] = key[hole - 1];
        place[hole] = place[hole - 1];
      }
      key[hole] = inserted;
      place[hole] = next;
    }
  }
};

/// Merges each pair of sorted runs of `run` keys, a multiple of a piece.
struct MergeRuns : SortPass {
  template <class T>
  void at(std::int64_t position) const {
    const Piece own = piece_at(position);
    const T* const key = keys.as<T>() + own.line;
    const std::int64_t start = own.begin - own.begin % (2 * run);
    const std::int64_t middle = within_line(start + run);
    const std::int64_t stop = within_line(middle + run);
    // When the merge reaches this piece, it has got to `left` and to `sum - left` in the two runs.
    const std::int64_t sum = own.begin + middle;
    std::int64_t left = sum - stop > start ? sum - stop : start;
    for (std::int64_t high = own.begin < middle ? own.begin : middle; left < high;) {
      const std::int64_t guess = left + (high - left) / 2;
      if (precedes(key[sum - guess - 1], key[guess])) {
        high = guess;
      } else {
        left = guess + 1;
      }
    }
    std::int64_t right = sum - left;
    for (std::int64_t next = own.line + own.begin; next < own.line + own.end; ++next) {
      const bool from_right = left == middle || (right < stop && precedes(key[right], key[left]));
      const std::int64_t taken = from_right ? right++ : left++;
      merged_keys.as<T>()[next] = key[taken];
      merged_places.as<std::int64_t>()[next] = places.as<std::int64_t>()[own.line + taken];
    }
  }

  Elements merged_keys;
  Elements merged_places;
  std::int64_t run;
};

}  // namespace

Tensor CpuDriver::sort_rows(Tensor keys, bool descending) {
  constexpr Device device = Device::cpu;
  const Dtype dtype = keys.dtype();
  const std::int64_t length = keys.sizes().back();
  Tensor places = empty(keys.sizes(), Dtype::int64, device);
  const SortPieces first = {{{}, keys, places, length, descending}};
  const std::int64_t pieces = keys.numel() / length * first.pieces_per_line();
  for_each_position(device, dtype, pieces, first, 4 * std::min(length, SortPass::piece));
  if (length <= SortPass::piece) {
    return places;
  }
  Tensor merged_keys = empty(keys.sizes(), dtype, device);
  Tensor merged_places = empty(keys.sizes(), Dtype::int64, device);
  for (std::int64_t run = SortPass::piece; run < length; run *= 2) {
    const MergeRuns pass = {
        {{}, keys, places, length, descending}, merged_keys, merged_places, run};
    for_each_position(device, dtype, pieces, pass, SortPass::piece);
    std::swap(keys, merged_keys);
    std::swap(places, merged_places);
  }
  return places;
}

}  // namespace assay::reference::cpu
