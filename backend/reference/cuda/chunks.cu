#include "assay/reference/cuda/chunks.h"
#include "assay/reference/cuda/launch.h"

namespace assay::reference::cuda {
namespace {

constexpr int halves_per_chunk = 2 * Walk::max_operands;

std::int64_t chunks_in(const Chunk& member, int shift) { return ((member.count - 1) >> shift) + 1; }

std::int64_t chunks_in(std::span<const Chunk> members, int shift) {
  std::int64_t count = 0;
  for (const Chunk& member : members) {
    count += chunks_in(member, shift);
  }
  return count;
}

/// What the members of a list have in common, so that only the rest takes room.
struct Template {
  Template(std::span<const Chunk> members, const Walk::Dimension& along, int chunk_shift)
      : first(members[0]), line(along), shift(chunk_shift) {
    std::uint64_t differences[halves_per_chunk] = {};
    for (const Chunk& member : members) {
      for (int i = 0; i < halves_per_chunk; ++i) {
        differences[i] |=
            member.operands[i / 2].halves[i % 2] ^ first.operands[i / 2].halves[i % 2];
      }
    }
    for (int i = 0; i < halves_per_chunk; ++i) {
      varies[i] = differences[i] != 0;
      width += varies[i] ? 1 : 0;
    }
  }

  Chunk first;
  Walk::Dimension line;
  int shift;
  int width = 2;  ///< Of a member's row: its first chunk's number, its count, and what varies.
  bool varies[halves_per_chunk] = {};
};

/// Writes the chunk at one position.
template <int Capacity>
struct WriteChunk {
  ASSAY_DEVICE void operator()(std::int64_t position) const {
    const std::int64_t* cell = row_of(position);
    const std::int64_t start = (position - *cell++) << common.shift;
    const std::int64_t left = *cell++ - start;
    const std::int64_t most = std::int64_t{1} << common.shift;
    Chunk chunk = common.first;
    chunk.count = left < most ? left : most;
    ASSAY_UNROLLED
    for (int i = 0; i < halves_per_chunk; ++i) {
      std::uint64_t& half = chunk.operands[i / 2].halves[i % 2];
      half = common.varies[i] ? *cell++ : half;
      half += i % 2 == 0 ? start * common.line.steps[i / 2] : 0;
    }
    table[position] = chunk;
  }

  ASSAY_DEVICE const std::int64_t* row_of(std::int64_t position) const {
    int low = 0;
    for (int high = rows; high - low > 1;) {
      const int middle = (low + high) / 2;
      (cells[middle * common.width] <= position ? low : high) = middle;
    }
    return cells + low * common.width;
  }

  Template common;
  Chunk* table;
  int rows;
  std::int64_t cells[Capacity];
};

template <int Capacity>
void write_chunks(std::span<const Chunk> members, const Template& common, Chunk* table) {
  while (!members.empty()) {
    const std::size_t rows = std::min<std::size_t>(members.size(), Capacity / common.width);
    WriteChunk<Capacity> body = {common, table, static_cast<int>(rows), {}};
    std::int64_t* cell = body.cells;
    std::int64_t chunks = 0;
    for (const Chunk& member : members.first(rows)) {
      *cell++ = chunks;
      *cell++ = member.count;
      for (int i = 0; i < halves_per_chunk; ++i) {
        if (common.varies[i]) {
          *cell++ = static_cast<std::int64_t>(member.operands[i / 2].halves[i % 2]);
        }
      }
      chunks += chunks_in(member, common.shift);
    }
    launch(chunks, body);
    table += chunks;
    members = members.subspan(rows);
  }
}

}  // namespace

ChunkTable::ChunkTable(std::span<const Chunk> members, const Walk::Dimension& line, int shift)
    : size_(chunks_in(members, shift)), storage_(size_ * sizeof(Chunk), Device::cuda) {
  // A launch copies all of its parameters, so short lists take 4 KB of them and not 32.
  constexpr int few = 480;
  constexpr int many = 4064;
  const Template common(members, line, shift);
  auto* const table = reinterpret_cast<Chunk*>(storage_.data());
  if (members.size() * common.width <= few) {
    write_chunks<few>(members, common, table);
  } else {
    write_chunks<many>(members, common, table);
  }
}

}  // namespace assay::reference::cuda
