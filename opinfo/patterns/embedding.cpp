#include "assay/opinfo/patterns/embedding.h"

#include <algorithm>

#include "assay/opinfo/array/sequence.h"
#include "assay/opinfo/number/derivative.h"

namespace assay::opinfo {

std::int64_t draw_table_height(Draw& draw, std::int64_t lookups, std::int64_t width) {
  const std::int64_t most_elements = draw.plan().gradients ? 30 : 2100;
  return draw.pick("rows", {lookups + 1, width > most_elements ? 2L : 3L,
                            std::max(2L, most_elements / std::max(width, 1L))});
}

void draw_table_options(Draw& draw, std::int64_t rows) {
  draw.set_int("padding_idx", draw.pick("padding", {-1L, 0L, rows - 1}));
  draw.flag("scale_grad_by_freq");
  // A sparse gradient is a kind of tensor that the ABI does not have.
  if (!draw.plan().gradients) {
    draw.flag("sparse");
  }
}

const Operand& checked_table(const Arguments& arguments) {
  const Operand& weight = arguments.tensor("weight");
  require(weight.rank() == 2, "weight is no matrix");
  require(is_index_dtype(arguments.tensor("indices").dtype), "indices are neither int64 nor int32");
  specified_if(!is_complex(weight.dtype) ||
               (arguments.integer("padding_idx") < 0 && !arguments.flag("scale_grad_by_freq")));
  return weight;
}

Array table_of(const Arguments& arguments) {
  const Array& weight = arguments.tensor("weight");
  const std::int64_t padding = arguments.integer("padding_idx");
  const bool scales = arguments.flag("scale_grad_by_freq");
  if ((padding < 0 && !scales) || weight.count() == 0 || weight[0].node == 0) {
    return weight;
  }
  Shape lookups(weight.sizes.front());
  Sequence(arguments.tensor("indices")).for_each([&](const Number& index) {
    // If no element is selected, an index may be out of range.
    if (index.re >= 0 && index.re < weight.sizes.front()) {
      ++lookups[index.integer()];
    }
  });
  return generate(weight.dtype, weight.sizes, [=](std::int64_t i) {
    const std::int64_t row = i / weight.sizes.back();
    const double share = scales ? 1 / static_cast<double>(std::max(lookups[row], 1L)) : 1;
    return row == padding ? detached(weight[i]) : plus_slope(detached(weight[i]), weight[i], share);
  });
}

void embedding_dimensions(Sites& sites) {
  sites.name({"weight"}, "rows width");
  sites.name({"num_weights"}, "rows");
  sites.name({"indices", "per_sample_weights"}, "lookups");
  sites.name({"grad_output"}, "lookups width");
  sites.name({"offsets"}, "bags");
  sites.tile(Tiling::batch, "bags");
  sites.models.sizes = {"rows=32 lookups=16 width=768", "rows=1000 lookups=256 width=16",
                        "rows=77 lookups=64 width=128"};
}

}  // namespace assay::opinfo
