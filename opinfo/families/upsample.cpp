// Resizing a batch of 2-d images, by nearest neighbours or bilinearly.
#include <algorithm>

#include "assay/opinfo/array/memo.h"
#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/images.h"
#include "assay/opinfo/patterns/interpolation.h"

namespace assay::opinfo {
namespace {

constexpr std::size_t dims = 2;
constexpr std::array scale_names = {"scales_h", "scales_w"};

/// Some factors are exact in binary and some are not. 0 stands for a size of 1.
constexpr std::array factors = {2.0, 1.5, 0.5, 1.0, 3.0, 1.7, 0.7, 2.6, 0.0};

std::int64_t scaled(std::int64_t size, double factor) {
  return static_cast<std::int64_t>(static_cast<double>(size) * factor);
}

std::array<double, dims> draw_factors(Draw& draw, const Shape& sizes, bool align_corners) {
  const double chosen = factors[draw.choose("factor", factors.size())];
  std::array result = {chosen, chosen};
  if (draw.maybe("dimensions differ")) {
    result[draw.random().below(dims)] = draw.random().among(factors);
  }
  const Plan& plan = draw.plan();
  const Shape space = space_of(sizes, dims);
  std::int64_t count = count_of(sizes);
  for (std::size_t d = 0; d < dims; ++d) {
    // A gradient's tolerance has no room for the rounding of a large coordinate.
    if (plan.gradients && space[d] > 6 && draw.takes("align_corners")) {
      result[d] = align_corners ? 1 : 2;
    } else if (scaled(count, result[d]) > 16 * plan.max_small_count) {
      // The results of a long batch repeat, so it can afford to be doubled.
      result[d] = std::min(result[d], sizes.front() >= 1024 ? 2 : d == 0 ? 0.7 : 1.5);
    }
    if (scaled(space[d], result[d]) < 1) {
      result[d] = 1.25 / static_cast<double>(std::max(space[d], 1L));
    }
    count = scaled(count, result[d]);
  }
  return result;
}

void draw_upsample(Draw& draw) {
  enum Scales : std::uint8_t { none, both, one, negative };
  const bool vec = draw.takes("scale_factors");
  const Shape sizes = draw_image_shape(draw, dims, Batch::required);
  draw.tensor(vec ? "input" : "self", sizes);
  const bool align_corners = draw.takes("align_corners") && draw.maybe("align_corners");
  draw.set("align_corners", Scalar(align_corners));
  std::array factor = draw_factors(draw, sizes, align_corners);
  factor[1] = draw.flaw("empty output") ? 0 : factor[1];
  Shape output = {scaled(sizes.end()[-2], factor[0]), scaled(sizes.back(), factor[1])};
  std::vector<Scalar> list = {factor[0], factor[1]};
  if (draw.flaw("list too short")) {
    output.pop_back();
    list.pop_back();
  }
  const std::size_t scales = draw.choose("scales", vec ? 2 : 4);
  const bool spoilt = vec && draw.flaw("both or neither of size and scales");
  if (!vec || (scales == none) != spoilt) {
    draw.set("output_size", output);
  }
  if (scales != none) {
    draw.set("scale_factors", list);
    const std::size_t skipped = scales == one ? draw.random().below(dims) : dims;
    for (std::size_t d = 0; d < dims; ++d) {
      draw.set(scale_names[d],
               d == skipped ? Argument() : Scalar(scales == negative ? -1 : factor[d]));
    }
  }
}

/// One dimension of a resize.
struct Axis {
  std::int64_t size = 0;
  std::int64_t places = 0;
  double scale = 0;  ///< If positive, it replaces the ratio of the sizes.

  /// How far the source moves from one place to the next, as a backend may have it.
  Number step(Dtype dtype, bool align_corners) const {
    const Wide ratio = align_corners ? (places > 1 ? Wide(size - 1) / (places - 1) : 0)
                       : scale > 0   ? 1 / Wide{scale}
                                     : Wide(size) / places;
    Number result = constant(dtype, ratio);
    result.rounded = true;
    // Rounded once or twice, unless it is exact.
    result.radius = round_to(dtype, ratio) == ratio ? 0 : ulp(dtype, result.re);
    return result;
  }
};

struct Resize {
  explicit Resize(const Arguments& arguments);

  Meta meta(std::int64_t terms) const {
    const Result result{image.dtype, with_space(image.sizes, {axes[0].places, axes[1].places})};
    constexpr std::int64_t number_bytes = sizeof(Number);
    constexpr std::int64_t numbers_in_taps = std::int64_t{sizeof(Taps)} / number_bytes + 1;
    return {in_format(memory_format_of(image, dims), result),
            {.terms = terms, .kept = numbers_in_taps * (axes[0].places + axes[1].places)}};
  }

  std::int64_t period() const {
    return period_by_parts(image, axes[0].size * axes[1].size, axes[0].places * axes[1].places);
  }

  /// What each result reads, from the taps of its row and its column.
  std::function<Footprint(std::int64_t)> footprints(
      const std::function<Taps(const Axis&, std::int64_t)>& taps) const {
    const auto along = [&](const Axis& axis) {
      return memoized([=](std::int64_t place) { return taps(axis, place); });
    };
    return [rows = along(axes[0]), columns = along(axes[1]), area = axes[0].size * axes[1].size,
            height = axes[0].places, width = axes[1].places](std::int64_t i) {
      return Footprint{i / width / height * area, rows(i / width % height), columns(i % width)};
    };
  }

  const Operand& image;
  std::array<Axis, dims> axes;
};

Resize::Resize(const Arguments& arguments)
    : image(arguments.tensor(arguments.has("input") ? "input" : "self")) {
  const std::optional<Shape> output = arguments.get<Shape>("output_size");
  const std::optional list = arguments.get<std::vector<Scalar>>("scale_factors");
  require(output.has_value() != list.has_value(), "not just one of size and scales is given");
  require((output ? output->size() : list->size()) == dims, "a list does not have two numbers");
  require_image(image, dims, Batch::required);
  require(image.sizes[1] > 0, "the image has no channels");
  for (std::size_t d = 0; d < dims; ++d) {
    Axis& axis = axes[d];
    axis.size = image.sizes[2 + d];
    const Scalar scale = list ? (*list)[d] : arguments.get<Scalar>(scale_names[d]).value_or(0.0);
    axis.scale = to_number(scale).re;
    specified_if(std::abs(axis.scale) < 0x1p24);
    axis.places = output ? (*output)[d] : scaled(axis.size, axis.scale);
    require(axis.places > 0, "an output size is not positive");
    // PyTorch's CUDA does not keep a coordinate in the image if the scale is too small.
    specified_if(axis.scale <= 0 || axis.places <= scaled(axis.size, axis.scale));
  }
}

/// Some of PyTorch's kernels take a shortcut where the size is kept or doubled, whatever the scale.
void specify_shortcut(const Axis& axis, std::int64_t factor) {
  specified_if(axis.places != factor * axis.size || axis.scale <= 0 ||
               axis.scale == static_cast<double>(factor));
}

Taps nearest_taps(const Axis& axis, std::int64_t place) {
  // PyTorch finds the neighbour in float32 whatever the image's dtype.
  constexpr Dtype dtype = Dtype::float32;
  const Number at =
      round_operand(cast(exactly(Dtype::int64, place), dtype) * axis.step(dtype, false));
  const auto element = [&](double x) {
    return std::clamp(static_cast<std::int64_t>(x), 0L, axis.size - 1);
  };
  return at.radius < 0.5 ? Taps::either(element(at.re - at.radius), element(at.re + at.radius))
                         : Taps();
}

Meta upsample_nearest_meta(const Arguments& arguments) {
  const Resize resize(arguments);
  for (const Axis& axis : resize.axes) {
    specify_shortcut(axis, 1);
    specify_shortcut(axis, 2);
  }
  Meta meta = resize.meta(1);
  meta.has_joint_rule = true;
  return meta;
}

Expected upsample_nearest(const Arguments& arguments, const Meta& meta) {
  const Resize resize(arguments);
  return nearest_neighbours(meta.sizes(), resize.period(), resize.image,
                            resize.footprints(nearest_taps));
}

Taps linear_taps(const Axis& axis, std::int64_t place, bool align_corners, Dtype dtype) {
  const Dtype compute = compute_dtype(dtype);
  const Number half = exactly(compute, align_corners ? 0 : 0.5);
  const Number centre = cast(exactly(Dtype::int64, place), compute) + half;
  const Number at = round_operand(axis.step(compute, align_corners) * centre + -half);
  Taps taps =
      at.radius < 0.5 ? Taps::linear({std::max<Wide>(at.wide_re(), 0), at.radius}, dtype) : Taps();
  for (Taps::Tap& tap : taps) {
    tap.index = std::clamp(tap.index, 0L, axis.size - 1);
  }
  return taps;
}

Meta upsample_bilinear_meta(const Arguments& arguments) {
  const Resize resize(arguments);
  if (!arguments.flag("align_corners")) {
    std::ranges::for_each(resize.axes, [](const Axis& axis) { specify_shortcut(axis, 1); });
  }
  return resize.meta(4);
}

Expected upsample_bilinear(const Arguments& arguments, const Meta& meta) {
  const Resize resize(arguments);
  const bool align_corners = arguments.flag("align_corners");
  const bool bytes = resize.image.dtype == Dtype::uint8;
  const Array image = cast(resize.image, bytes ? Dtype::float32 : resize.image.dtype);
  const auto footprint =
      resize.footprints([=, dtype = image.dtype](const Axis& axis, std::int64_t place) {
        return linear_taps(axis, place, align_corners, dtype);
      });
  const auto element = [=](std::int64_t i) {
    Number value = interpolate(image, footprint(i));
    if (bytes) {
      // Each dimension may round to a byte, with two weights in 14-bit fixed point.
      value.radius += dims * (0.5 + 255 * 0x1p-14);
      value.dtype = Dtype::uint8;
      value.rounded = true;
    }
    return value;
  };
  return generate(meta.dtype(), meta.sizes(), element, resize.period());
}

void upsample_dimensions(Sites& sites) { image_dimensions(sites, 2); }

}  // namespace

std::vector<OpInfo> upsample_families() {
  return {
      {.family = "upsample_nearest2d",
       .dtypes = dtypes::floating | DtypeSet{Dtype::uint8},
       .draw = draw_upsample,
       .meta = upsample_nearest_meta,
       .eval = upsample_nearest,
       .dimensions = upsample_dimensions,
       .gathers = true},
      {.family = "upsample_bilinear2d",
       .dtypes = dtypes::floating | DtypeSet{Dtype::uint8},
       .draw = draw_upsample,
       .meta = upsample_bilinear_meta,
       .eval = upsample_bilinear,
       .dimensions = upsample_dimensions,
       .gathers = true},
  };
}

}  // namespace assay::opinfo
