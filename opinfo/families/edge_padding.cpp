// Padding with the elements near an image's edges. Negative padding crops.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/images.h"

namespace assay::opinfo {
namespace {

bool reflects(const Schema& schema) { return schema.family.starts_with("reflection"); }

void draw_pad(Draw& draw, std::size_t dims) {
  constexpr std::size_t kinds = 5;
  const Shape sizes = draw_image_shape(draw, dims, Batch::optional);
  const std::array chosen = {draw.choose("before", kinds), draw.choose("after", kinds)};
  const bool differ = dims > 1 && draw.maybe("dimensions differ");
  Shape padded = sizes;
  Shape padding(2 * dims);
  for (std::size_t i = 0; i < padding.size(); ++i) {
    const std::size_t axis = sizes.size() - 1 - i / 2;
    const std::int64_t widest = reflects(draw.schema()) ? sizes[axis] - 1 : sizes[axis] + 1;
    const std::size_t kind = differ && i >= 2 ? draw.random().below(kinds) : chosen[i % 2];
    const std::int64_t wanted = std::min(Shape{1, 0, 2, widest, -1}[kind], widest);
    const bool large = count_of(padded) > 8 * draw.plan().max_small_count;
    padding[i] = std::max(large && wanted > padded[axis] / 3 ? 0 : wanted, 1 - padded[axis]);
    padded[axis] += padding[i];
  }
  const std::size_t side = draw.random().below(padding.size());
  const std::int64_t size = sizes[sizes.size() - 1 - side / 2];
  if (reflects(draw.schema()) && draw.flaw("padding equal to the size")) {
    padding[side] = size;
  } else if (draw.flaw("more cropped than there is")) {
    padding[side] = -size - padding[side ^ 1] - 1;
  } else if (draw.flaw("padding too short")) {
    padding.pop_back();
  }
  draw.tensor("self", sizes);
  draw.set("padding", padding);
}

std::int64_t mirrored(std::int64_t i, std::int64_t size) {
  return size - 1 - std::abs(size - 1 - std::abs(i));
}

Meta pad_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Shape& padding = arguments.integers("padding");
  const bool mirror = reflects(arguments.schema());
  require(padding.size() == 2 * dims, "padding does not have two numbers for each dimension");
  require_image(self, dims, Batch::optional);
  require(channels_of(self.sizes, dims) > 0, "the image has no channels");

  const Shape space = space_of(self.sizes, dims);
  Shape padded = space;
  for (std::size_t i = 0; i < padding.size(); ++i) {
    const std::size_t d = dims - 1 - i / 2;
    require(!mirror || padding[i] < space[d], "the padding is not smaller than the size");
    padded[d] += padding[i];
  }
  require(std::ranges::min(padded) >= 0 && std::ranges::max(padded) > 0, "nothing is left");
  // PyTorch means to refuse an empty dimension, but does so only if all of them are.
  specified_if(std::ranges::min(padded) > 0);

  // PyTorch's CPU keeps an image channels-last and its CUDA does not.
  return in_format(std::min(memory_format_of(self, dims), MemoryFormat::open),
                   {self.dtype, with_space(self.sizes, padded)});
}

Expected pad(const Arguments& arguments, std::size_t dims) {
  Array padded = arguments.tensor("self");
  const Shape& padding = arguments.integers("padding");
  for (std::size_t i = 0; i < 2 * dims; i += 2) {
    const std::int64_t axis = padded.rank() - 1 - static_cast<std::int64_t>(i / 2);
    const std::int64_t size = padded.sizes[axis];
    const auto origin = [size, before = padding[i],
                         mirror = reflects(arguments.schema())](std::int64_t place) {
      return mirror ? mirrored(place - before, size) : std::clamp(place - before, 0L, size - 1);
    };
    padded = rearranged_along(padded, axis, size + padding[i] + padding[i + 1], origin);
  }
  return padded;
}

}  // namespace

std::vector<OpInfo> edge_padding_families() {
  return {
      image_family("reflection_pad1d", dtypes::numbers, 1, draw_pad, pad_meta, pad),
      image_family("reflection_pad2d", dtypes::numbers, 2, draw_pad, pad_meta, pad),
      image_family("reflection_pad3d", dtypes::numbers, 3, draw_pad, pad_meta, pad),
      image_family("replication_pad2d", dtypes::numbers, 2, draw_pad, pad_meta, pad),
      image_family("replication_pad3d", dtypes::numbers, 3, draw_pad, pad_meta, pad),
  };
}

}  // namespace assay::opinfo
