#include "assay/opinfo/patterns/draw_convolution.h"

#include <algorithm>

#include "assay/opinfo/patterns/windows.h"

namespace assay::opinfo {
namespace {

/// Returns the number of groups, and may add a channel to the image to make them equal.
std::int64_t draw_groups(Draw& draw, Shape& image, std::size_t dims) {
  std::int64_t& channels = image[image.size() - dims - 1];
  if (draw.plan().along_length && draw.maybe("long channels")) {
    std::swap(channels, *std::ranges::max_element(image));
  }
  const std::int64_t groups =
      std::max(draw.pick("groups", {1L, 2L, channels > 1100 ? 2 : channels}), 1L);
  channels += channels % groups;
  return groups;
}

/// The filters in a group: few, or more than a vector holds if the image is small enough.
std::int64_t draw_width(Draw& draw, const Shape& image) {
  const std::int64_t width = draw.pick("filters", {2, 1, 3, 17});
  const std::int64_t most = (draw.plan().gradients ? 8 : 16) * draw.plan().max_small_count;
  const std::int64_t count = count_of(image);
  return count * width <= most ? width : draw.random().between(1, count > large_count ? 1 : 2);
}

/// The elements of the image beyond the last window. With dilation, they may fill a whole stride.
Shape draw_output_padding(Draw& draw, Windows& windows) {
  Shape padding;
  for (Window& window : windows) {
    if (window.places > 1 && window.size - window.covered() + window.stride < window.dilation) {
      window.places -= draw.random().below(2);
    }
    padding.push_back(window.size - window.covered());
  }
  if (draw.flaw("output_padding too large")) {
    padding.back() = std::max(windows.back().stride, windows.back().dilation);
  }
  return padding;
}

void draw_output_mask(Draw& draw, std::int64_t channels) {
  // Programs take only full masks, so these are not to be steered toward the others.
  const bool full = draw.plan().gradients && draw.random().coin();
  const auto wanted = [&](std::string_view gradient) {
    return draw.plan().gradients ? full || draw.random().coin() : !draw.maybe(gradient);
  };
  const std::vector<Scalar> mask = {wanted("no input gradient"), wanted("no weight gradient"),
                                    wanted("no bias gradient")};
  draw.set("output_mask", mask);
  if (mask[2] == Scalar(true) ? draw.random().below(8) < 7 : draw.random().coin()) {
    draw.set("bias_sizes", Shape{channels});
  }
}

}  // namespace

void draw_convolution(Draw& draw) {
  const std::size_t dims =
      draw.plan().growth == Growth::models ? 2 : draw.pick("dimensions", {2, 1, 3});
  const bool transposed = draw.maybe("transposed");
  Shape image = draw_image_shape(draw, dims, Batch::required);
  const std::int64_t groups = draw_groups(draw, image, dims);
  const std::int64_t filters = groups * draw_width(draw, image);
  const std::int64_t cost = plane_count(image, dims) * filters / groups;
  Windows windows = draw_windows(draw, space_of(image, dims), cost);
  set_per_dimension(draw, "output_padding",
                    transposed ? draw_output_padding(draw, windows) : Shape(dims, 0));
  set_windows(draw, windows);
  draw.set("transposed", Scalar(transposed));
  draw.set_int("groups", draw.flaw("no groups")          ? 0
                         : draw.flaw("a group too many") ? groups + 1
                                                         : groups);

  Shape weight = each(windows, &Window::kernel);
  weight.insert(weight.begin(), {filters, channels_of(image, dims) / groups});
  Shape features = with_space(image, each(windows, &Window::places));
  features[features.size() - dims - 1] = filters;
  const Shape& output = transposed ? image : features;
  const std::int64_t channels = channels_of(output, dims);
  if (draw.takes("grad_output")) {
    draw_grad_output(draw, output);
    draw_output_mask(draw, channels);
  }
  draw.tensor("input", transposed ? features : image, draw.dtype());
  draw_companion(draw, "weight", weight);
  if (draw.takes("bias") && !draw.maybe("no bias")) {
    draw.tensor("bias", {draw.flaw("bias too long") ? channels + 1 : channels}, draw.dtype());
  }
}

}  // namespace assay::opinfo
