// grid_sampler_2d: reads images at the points of a grid, in which -1 and 1 are the edges.
#include <algorithm>
#include <numeric>

#include "assay/opinfo/array/memo.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/patterns/images.h"
#include "assay/opinfo/patterns/interpolation.h"

namespace assay::opinfo {
namespace {

constexpr std::size_t dims = 2;

enum Interpolation : std::uint8_t { bilinear, nearest, bicubic };
enum Padding : std::uint8_t { zeros, border, reflection };

/// Eighths, whose coordinates are exact: on elements, between them, at the edges and far outside.
Fill draw_exact_points(Random& random) {
  Fill points{Values::listed, std::vector<Scalar>(random.among(Shape{7, 11, 13}))};
  for (Scalar& point : points.numbers) {
    const std::int64_t reach = random.below(6) == 0 ? 30 : 10;
    point = static_cast<double>(random.between(-reach, reach)) / 8;
  }
  return points;
}

void draw_grid_sampler(Draw& draw) {
  Shape sizes = draw_image_shape(draw, dims, Batch::required);
  Shape grid = {sizes.front(), draw.random().between(1, 3), draw.random().between(2, 4), 2};
  const std::int64_t planes = plane_count(sizes, dims);
  if (planes > draw.plan().max_small_count || draw.plan().max_small_count < 12) {
    grid = {sizes.front(), 1, planes > 4096 ? 1 : 2, 2};
  } else if (draw.maybe("large grid")) {
    // The sizes that the plan is about go to the grid.
    std::swap_ranges(sizes.end() - dims, sizes.end(), grid.begin() + 1);
  }
  // The gradient for the grid grows with the size, and would hide that for the input.
  for (std::int64_t& size : std::span(sizes).last(draw.plan().gradients ? dims : 0)) {
    size = std::min(size, 8L);
  }
  grid.front() += draw.flaw("batches differ") ? 1 : 0;
  grid.back() += draw.flaw("three coordinates") ? 1 : 0;
  draw.tensor("input", sizes);
  TensorSpec points = draw_companion(draw, "grid", grid);
  // A gradient's tolerance has no room for the rounding of a coordinate.
  if (draw.plan().gradients || draw.maybe("exact points")) {
    points.fill = draw_exact_points(draw.random());
    draw.set("grid", points);
  }
  draw.set_int("interpolation_mode", draw.pick("interpolation", {bilinear, nearest, bicubic}));
  draw.set_int("padding_mode", draw.pick("padding", {zeros, border, reflection}));
  draw.flag("align_corners");
}

/// One dimension of the image.
struct Axis {
  std::int64_t size;
  Interpolation interpolation;
  Padding padding;
  bool align_corners;

  /// The distance from one edge to the other.
  Wide extent() const { return size - (align_corners ? 1 : 0); }
  Wide position(Wide point) const { return (point * extent() + size - 1) / 2; }

  /// Backends arrange the formula differently. Each of their few steps loses at most half an
  /// epsilon of this reach, and nothing if that is small and the point has few bits.
  Coordinate coordinate(const Number& point) const {
    const double reach = (std::abs(point.re) + 1) * size / 2;
    const double epsilon = format_of(point.dtype).epsilon;
    const double eighths = 8 * point.re;
    const bool exact = eighths == std::floor(eighths) && 16 * reach * epsilon <= 1;
    const double steps = padding == reflection ? 8 : 4;
    return {position(point.wide_re()),
            (exact ? 0 : steps * epsilon / 2 * reach) + point.radius * size};
  }

  /// Where the padding takes a position.
  Wide padded(Wide at) const {
    if (padding == reflection && extent() > 0) {
      const Wide edge = position(-1);
      at = edge + std::abs(std::remainder(at - edge, 2 * extent()));
    }
    // Beyond this, even the widest footprint has nothing but zeros.
    return padding == zeros ? std::clamp<Wide>(at, -3, size + 2)
                            : std::clamp<Wide>(at, 0, size - 1);
  }

  /// None if the point leaves the result open.
  Taps taps(const Number& point) const {
    Coordinate at = coordinate(point);
    if (!point.is_finite() || (std::abs(point.re) + 1) * size > format_of(point.dtype).max) {
      return {};
    }
    const bool far = at.value + at.radius < -3 || at.value - at.radius > size + 2;
    // A border that the dtype cannot count to is uncertain itself.
    if (far &&
        (padding == zeros || (padding == border && size * format_of(point.dtype).epsilon <= 2))) {
      at = {std::clamp<Wide>(at.value, -3, size + 2)};
    }
    if (at.radius >= 0.5) {
      return {};
    }
    const Number moved = with_derivatives(point, at);
    // Bicubic interpolation pads each element that it reads, and the others pad the coordinate.
    at.value = interpolation == bicubic ? at.value : padded(at.value);
    Taps result = interpolation == bicubic    ? Taps::cubic(at, point.dtype)
                  : interpolation == bilinear ? Taps::linear(at, point.dtype)
                                              : Taps::either(std::llrint(at.value - at.radius),
                                                             std::llrint(at.value + at.radius));
    result.coordinate = moved;
    for (Taps::Tap& tap : result) {
      const bool inside = tap.index >= 0 && tap.index < size;
      tap.index = inside ? tap.index : padding == zeros ? -1 : std::llrint(padded(tap.index));
    }
    return result;
  }

  /// The coordinate, as a function of the point. At the edge of a cell the result's slope or
  /// curvature jumps, so it has no derivative there.
  Number with_derivatives(const Number& point, const Coordinate& at) const {
    if (point.node == 0 || extent() == 0) {
      return {};
    }
    const Coordinate unclamped = coordinate(point);
    if (std::abs(unclamped.value - std::rint(unclamped.value)) <= unclamped.radius) {
      return with_open_gradient({}, point);
    }
    // The padding keeps, reverses or stops its motion, and does the same all through a half-cell.
    const Wide middle = (std::floor(2 * at.value) + Wide{0.5}) / 2;
    const Wide motion = interpolation == bicubic
                            ? (at.value == unclamped.value ? 1 : 0)
                            : 8 * (padded(middle + 0.0625) - padded(middle - 0.0625));
    return plus_slope({}, point, static_cast<double>(motion * extent() / 2));
  }
};

Meta grid_sampler_meta(const Arguments& arguments) {
  const Operand& input = arguments.tensor("input");
  const Operand& grid = arguments.tensor("grid");
  const std::int64_t interpolation = arguments.integer("interpolation_mode");
  const std::int64_t padding = arguments.integer("padding_mode");
  // Only PyTorch's Python wrapper checks the modes.
  specified_if(std::min(interpolation, padding) >= 0 && interpolation <= bicubic &&
               padding <= reflection);
  require_image(input, dims, Batch::required);
  require(grid.rank() == 4 && grid.sizes[3] == 2, "grid is not a batch of matrices of points");
  require(grid.sizes[0] == input.sizes[0], "input and grid differ in their batch");
  require_same_dtype(like(input), grid);
  const Result result{input.dtype, with_space(input.sizes, {grid.sizes[1], grid.sizes[2]})};
  Meta meta(in_format(MemoryFormat::contiguous, result),
            {.terms = interpolation == bicubic ? 16 : 4});
  meta.has_joint_rule = interpolation == nearest;
  return meta;
}

Expected grid_sampler(const Arguments& arguments, const Meta& meta) {
  const Array& input = arguments.tensor("input");
  const Array& grid = arguments.tensor("grid");
  const auto interpolation = static_cast<Interpolation>(arguments.integer("interpolation_mode"));
  const auto axis = [&](std::int64_t size) {
    return Axis{size, interpolation, static_cast<Padding>(arguments.integer("padding_mode")),
                arguments.flag("align_corners")};
  };
  const std::int64_t channels = input.sizes[1];
  const std::int64_t places = grid.sizes[1] * grid.sizes[2];
  // A point's taps serve every channel, and every point that repeats it.
  const auto taps_along = [&](const Axis& along) {
    return memoized([=](std::int64_t i) { return along.taps(grid[i]); });
  };
  const auto footprint = [=, rows = taps_along(axis(input.sizes[2])),
                          columns = taps_along(axis(input.sizes[3]))](std::int64_t i) {
    const std::int64_t point = 2 * (i / places / channels * places + i % places);
    return Footprint{i / places * input.sizes[2] * input.sizes[3],
                     rows((point + 1) % grid.period()), columns(point % grid.period())};
  };
  const std::int64_t period = common_period(
      period_by_parts(input, channels * input.sizes[2] * input.sizes[3], channels * places),
      period_by_parts(grid, 2 * places, channels * places));
  if (interpolation == nearest) {
    return nearest_neighbours(meta.sizes(), period, input, footprint);
  }
  return generate(
      input.dtype, meta.sizes(), [=](std::int64_t i) { return interpolate(input, footprint(i)); },
      period);
}

void grid_sampler_dimensions(Sites& sites) {
  sites.name({"input"}, "N C H W");
  tile_images(sites);
  sites.name({"grid"}, "N out_H out_W _");
}

}  // namespace

std::vector<OpInfo> grid_sampler_families() {
  return {{.family = "grid_sampler_2d",
           .dtypes = dtypes::floating,
           .draw = draw_grid_sampler,
           .meta = grid_sampler_meta,
           .eval = grid_sampler,
           .dimensions = grid_sampler_dimensions,
           .gathers = true}};
}

}  // namespace assay::opinfo
