// Operators that take a tensor of indices.
#include <algorithm>
#include <utility>

#include "assay/opinfo/families/families.h"

namespace assay::opinfo {
namespace {

void draw_gather(Draw& draw) {
  enum Extent : std::uint8_t { same, smaller, longer, single };
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  const std::int64_t axis = draw.axis("dim", sizes);
  const std::int64_t limit = sizes.empty() ? 1 : sizes[axis];
  Random& random = draw.random();

  Shape index_sizes = sizes;
  const std::size_t extent = draw.choose("index shape", sizes.empty() ? 1 : 4);
  for (std::int64_t& size : index_sizes) {
    size -= extent == smaller && size > 1 ? random.below(2) : 0;
  }
  if (extent == longer || extent == single) {
    index_sizes[axis] = extent == single ? 1 : limit + random.between(1, 5);
  }
  index_sizes.resize(sizes.size());
  if (limit == 0 && !draw.plan().flawed) {
    index_sizes[axis] = 0;
  }

  Fill indices{Values::range, {0L, std::max<std::int64_t>(limit, 1)}};
  if (draw.maybe("one index throughout")) {
    indices = {Values::listed, {std::max<std::int64_t>(limit - 1, 0)}};
  }
  Dtype dtype = Dtype::int64;
  if (const bool too_large = draw.flaw("index equal to size"); too_large || draw.flaw("index -1")) {
    indices = {Values::listed, std::vector<Scalar>(std::clamp(count_of(index_sizes), 1L, 40L), 0L)};
    indices.numbers[random.coin() ? 0 : indices.numbers.size() - 1] = too_large ? limit : -1;
  } else if (sizes.size() > 1 && draw.flaw("index larger than self")) {
    index_sizes[(axis + 1) % sizes.size()] = sizes[(axis + 1) % sizes.size()] + 1;
  } else if (draw.flaw("ranks differ")) {
    index_sizes.resize(std::max<std::size_t>(sizes.size(), 1) + 1, 1);
  } else if (draw.flaw("index is not an integer")) {
    dtype = Dtype::float32;
  } else if (draw.maybe("int32 index")) {
    dtype = Dtype::int32;
  }
  draw.auxiliary("index", index_sizes, dtype, indices);
  // A sparse gradient is a kind of tensor that the ABI does not have.
  if (!draw.plan().gradients) {
    draw.flag("sparse_grad");
  }
}

Expected gather(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  const Operand index = arguments.tensor("index");
  const std::int64_t axis = axis_of(arguments.integer("dim"), self.rank());
  const Shape sizes = self.rank() == 0 ? Shape{1} : self.sizes;
  Geometry others{index.rank() == 0 ? Shape{1} : index.sizes, contiguous_strides(sizes)};

  bool fitting = others.sizes.size() == sizes.size();
  for (std::int64_t i = 0; fitting && i < others.rank(); ++i) {
    fitting = i == axis || others.sizes[i] <= sizes[i];
  }
  const bool integers = index.dtype == Dtype::int64 || index.dtype == Dtype::int32;
  // PyTorch looks no further at an index without elements.
  specified_if(index.count() > 0 || (fitting && integers));
  require(integers, "index is neither int64 nor int32");
  require(fitting, "index has another rank than self, or is larger");
  const std::int64_t distinct = index.period > 0 ? index.period : index.count();
  for (std::int64_t i = 0; i < distinct; ++i) {
    const Real chosen = index.at(i).re;
    require(chosen >= 0 && chosen < sizes[axis], "an index is out of range");
  }

  const std::int64_t step = std::exchange(others.strides[axis], 0);
  return Array{self.dtype, index.sizes, [=, source = self.at, chosen = index.at](std::int64_t i) {
                 return source(others.position(i) + chosen(i).integer() * step);
               }};
}

}  // namespace

std::vector<OpInfo> index_families() {
  return {{.family = "gather", .draw = draw_gather, .oracle = gather, .auxiliary = {"index"}}};
}

}  // namespace assay::opinfo
