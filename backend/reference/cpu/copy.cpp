#include "assay/reference/cpu/block.h"
#include "assay/reference/cpu/driver.h"
#include "assay/reference/cpu/rows.h"
#include "assay/reference/kernels/tiles.h"

namespace assay::reference::cpu {
namespace {

/// Copies through a tile in the first-level cache, so that both sides are visited in whole lines.
class TiledCopy {
 public:
  explicit TiledCopy(const Transposition& transposition)
      : across_(transposition.across),
        down_(transposition.down),
        matrices_(transposition.matrices),
        item_size_(element_size(matrices_.dtypes[1])),
        height_(std::min(width, column_bytes / item_size_)),
        bands_per_matrix_((down_.size - 1) / height_ + 1),
        read_(convert_loop(matrices_.dtypes[1], matrices_.dtypes[1])),
        write_(convert_loop(matrices_.dtypes[1], matrices_.dtypes[0])) {}

  void run() const {
    parallel_for(matrices_.numel * bands_per_matrix_, 1 + grain / (height_ * across_.size),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t band = begin; band < end; ++band) {
                     copy_band(band);
                   }
                 });
  }

 private:
  static constexpr std::int64_t width = 64;
  static constexpr std::int64_t column_bytes = 256;
  /// An odd number of cache lines, so that the columns of a tile spread over all of the cache's
  /// sets.
  static constexpr std::int64_t pitch = column_bytes + 64;

  void copy_band(std::int64_t band) const {
    const std::int64_t top = band % bands_per_matrix_ * height_;
    const std::int64_t rows = std::min(height_, down_.size - top);
    std::byte* corner[2];
    matrices_.locate(band / bands_per_matrix_, corner);
    alignas(64) std::byte tile[width * pitch];
    for (std::int64_t left = 0; left < across_.size; left += width) {
      const std::int64_t columns = std::min(width, across_.size - left);
      std::byte* const target = corner[0] + top * down_.steps[0] + left * across_.steps[0];
      const std::byte* const source = corner[1] + top * down_.steps[1] + left * across_.steps[1];
      for (std::int64_t i = 0; i < columns; ++i) {
        read_(tile + i * pitch, item_size_, source + i * across_.steps[1], down_.steps[1], rows);
      }
      for (std::int64_t i = 0; i < rows; ++i) {
        write_(target + i * down_.steps[0], across_.steps[0], tile + i * item_size_, pitch,
               columns);
      }
    }
  }

  const Walk::Dimension& across_;
  const Walk::Dimension& down_;
  const Walk& matrices_;
  std::int64_t item_size_;
  std::int64_t height_;
  std::int64_t bands_per_matrix_;
  ConvertLoop read_;
  ConvertLoop write_;
};

/// Fewer elements than this stay in the cache in any order.
constexpr std::int64_t fewest_tiled = 4096;

[[gnu::noinline]] bool copy_in_tiles(const Walk& walk) {
  const std::optional<Transposition> transposition = find_transposition(walk);
  if (transposition) {
    TiledCopy(*transposition).run();
  }
  return transposition.has_value();
}

}  // namespace

void CpuDriver::copy(const Walk& walk) {
  if (walk.numel >= fewest_tiled && copy_in_tiles(walk)) {
    return;
  }
  const ConvertLoop convert = convert_loop(walk.dtypes[1], walk.dtypes[0]);
  const std::int64_t* steps = walk.dims[0].steps;
  // The processor foresees a row once it has begun, but not where the next one starts.
  constexpr std::int64_t head = 512;
  const bool has_long_rows = walk.rank > 1 && walk.dims[0].size * steps[1] >= head;
  parallel_for(walk.numel, grain, [&](std::int64_t begin, std::int64_t end) {
    for_each_row<2>(walk, begin, end, INT64_MAX, [&](std::byte* const* row, std::int64_t length) {
      if (has_long_rows) {
        prefetch(row[1], walk.dims[1].steps[1], head);
      }
      convert(row[0], steps[0], row[1], steps[1], length);
    });
  });
}

void CpuDriver::fill(const Walk& walk, const AnyElement& element) {
  const Dtype dtype = walk.dtypes[0];
  const ConvertLoop copy_bits = convert_loop(dtype, dtype);
  const std::int64_t size = element_size(dtype);
  const std::int64_t limit = std::min<std::int64_t>(walk.dims[0].size, sizeof(Block) / size);
  Block block;
  copy_bits(block.bytes, size, element.bytes, 0, limit);
  parallel_for(walk.numel, grain, [&](std::int64_t begin, std::int64_t end) {
    for_each_row<1>(walk, begin, end, limit, [&](std::byte* const* row, std::int64_t length) {
      copy_bits(row[0], walk.dims[0].steps[0], block.bytes, size, length);
    });
  });
}

}  // namespace assay::reference::cpu
