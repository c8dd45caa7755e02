#include "assay/reference/kernels/walk.h"

namespace assay::reference {
namespace {

bool continues(const Walk::Dimension& inner, const Walk::Dimension& outer, std::size_t operands) {
  for (std::size_t i = 0; i < operands; ++i) {
    if (inner.steps[i] * inner.size != outer.steps[i]) {
      return false;
    }
  }
  return true;
}

}  // namespace

Walk::Walk(IntList shape, List<Strided> operands) {
  for (std::size_t i = 0; i < operands.size(); ++i) {
    data[i] = operands[i].data;
    dtypes[i] = operands[i].dtype;
  }
  int count = 0;
  for (std::size_t from_end = 1; from_end <= shape.size(); ++from_end) {
    const std::int64_t size = shape[shape.size() - from_end];
    numel *= size;
    if (size <= 1) {
      continue;
    }
    Dimension next = {size, {}};
    std::int64_t* step = next.steps;
    for (const Strided& operand : operands) {
      const std::size_t own = operand.sizes.size() - from_end;
      if (from_end <= operand.sizes.size() && operand.sizes[own] != 1) {
        *step = operand.strides[own] * operand.item_size;
      }
      ++step;
    }
    int position = count++;
    for (; position > 0 && dims[position - 1].steps[0] > next.steps[0]; --position) {
      dims[position] = dims[position - 1];
    }
    dims[position] = next;
  }
  rank = 1;
  if (count == 0 || numel == 0) {
    dims[0] = {numel, {}};
    return;
  }
  for (int d = 1; d < count; ++d) {
    if (continues(dims[rank - 1], dims[d], operands.size())) {
      dims[rank - 1].size *= dims[d].size;
    } else {
      dims[rank++] = dims[d];
    }
  }
}

}  // namespace assay::reference
