#include "assay/reference/cpu/block.h"
#include "assay/reference/cpu/driver.h"
#include "assay/reference/cpu/rows.h"

namespace assay::reference::cpu {
namespace {

void map_range(const Program& program, const Walk& walk, std::int64_t begin, std::int64_t end) {
  const Kernel& kernel = *program.kernel;
  const HostLoop loop = loop_for(kernel, program.compute);
  const std::int64_t* steps = walk.dims[0].steps;
  const Conversion writer(kernel.returns_bool ? Dtype::boolean : program.compute, program.result,
                          walk.dtypes[0]);
  const bool writes_directly = writer.is_needless(steps[0]);

  // Aligned so that no vector straddles two cache lines.
  alignas(32) Block results;
  alignas(32) Block blocks[max_arity];
  Conversion readers[max_arity];
  const void* inputs[max_arity] = {};
  bool needs_blocks = !writes_directly;
  for (int i = 0; i < kernel.arity; ++i) {
    if (program.is_constant[i]) {
      const std::int64_t length = std::min(walk.dims[0].size, Block::length);
      inputs[i] = blocks[i].fill(program.constants[i], program.compute, length);
    } else {
      readers[i] = Conversion(walk.dtypes[i + 1], program.common, program.compute);
    }
    needs_blocks = needs_blocks || !readers[i].is_needless(steps[i + 1]);
  }

  const auto map_row = [&](std::byte* const* row, std::int64_t length) {
    for (int i = 0; i < kernel.arity; ++i) {
      if (!program.is_constant[i]) {
        if (needs_blocks && repays_prefetching(walk.dims[0], i + 1)) {
          prefetch(row[i + 1], look_ahead, length * steps[i + 1]);
        }
        inputs[i] = readers[i].read(row[i + 1], steps[i + 1], length, blocks[i]);
      }
    }
    loop(writes_directly ? row[0] : results.bytes, inputs, length);
    if (!writes_directly) {
      writer.write(row[0], steps[0], results.bytes, length);
    }
  };
  for_each_row<max_arity + 1>(walk, begin, end, needs_blocks ? Block::length : INT64_MAX, map_row);
}

}  // namespace

void CpuDriver::map(const Program& program, const Walk& walk) {
  parallel_for(walk.numel, grain,
               [&](std::int64_t begin, std::int64_t end) { map_range(program, walk, begin, end); });
}

}  // namespace assay::reference::cpu
