#include "assay/opinfo/patterns/images.h"

#include <algorithm>

namespace assay::opinfo {
namespace {

/// Brings a plan's special length to where kernels meet it. Rows are vectorised in a contiguous
/// image and channels in a channels-last one, and windows add up along the space.
void place_length(Draw& draw, Shape& sizes, std::size_t dims) {
  const Plan& plan = draw.plan();
  if (plan.along_length || !plan.lengths.empty()) {
    const std::size_t other = plan.along_length ? dims : dims + 1;
    const auto length =
        plan.along_length ? std::ranges::max_element(sizes) : sizes.begin() + std::ssize(sizes) / 2;
    std::swap(*length, sizes[sizes.size() - (draw.maybe("length beside the rows") ? other : 1)]);
  }
}

/// Each result reads a window, so large samples are expensive. Most become a long batch of small
/// images, whose results repeat as their values do, and most long sums are cut to a few thousand
/// terms. What passes 2^31 is always a batch, since no kernel expects a side that long.
void economise(Draw& draw, Shape& sizes) {
  const Plan& plan = draw.plan();
  const std::int64_t count = count_of(sizes);
  if (!plan.lengths.empty()) {
    for (std::size_t d = 0; d + 1 < sizes.size() && count_of(sizes) > plan.max_small_count; ++d) {
      sizes[d] = sizes[d] == 2 ? 1 : sizes[d];
    }
  } else if (count > INT32_MAX) {
    constexpr std::int64_t side = 16;
    std::ranges::fill(sizes, side);
    sizes[0] = count / (count_of(sizes) / side) + 1;
  } else if (count > large_count && count < 1 << 24 && draw.random().below(6) > 0) {
    if (plan.along_length) {
      *std::ranges::max_element(sizes) /= 16;
      return;
    }
    std::ranges::generate(sizes,
                          [&] { return draw.random().between(2, sizes.size() > 4 ? 3 : 5); });
    sizes[0] = 65536 / (count_of(sizes) / sizes[0]) + 2;
  }
}

/// Ordinary sizes are too small for a window to take several steps between the borders.
void make_room(Draw& draw, Shape& sizes, std::size_t dims) {
  const Plan& plan = draw.plan();
  const std::int64_t most = (plan.gradients ? 3 : 4) * plan.max_small_count;
  const std::size_t first = draw.random().below(dims);
  for (std::size_t step = 0; step < dims; ++step) {
    std::int64_t& size = sizes[sizes.size() - 1 - (first + step) % dims];
    const std::int64_t grown = size + draw.random().between(1, 4);
    if (size > 0 && size <= 5 && count_of(sizes) / size * grown <= most) {
      size = grown;
    }
  }
}

}  // namespace

Shape space_of(const Shape& sizes, std::size_t dims) {
  const std::span space = std::span(sizes).last(dims);
  return {space.begin(), space.end()};
}

Shape with_space(const Shape& sizes, const Shape& space) {
  Shape result = sizes;
  std::ranges::copy_backward(space, result.end());
  return result;
}

std::int64_t plane_count(const Shape& sizes, std::size_t dims) {
  return count_of(std::span(sizes).first(sizes.size() - dims));
}

std::int64_t channels_of(const Shape& sizes, std::size_t dims) {
  return sizes[sizes.size() - dims - 1];
}

Shape draw_image_shape(Draw& draw, std::size_t dims, Batch batch) {
  const bool optional = batch == Batch::optional;
  const auto full_rank = static_cast<std::int64_t>(dims) + 2;
  const std::int64_t rank = optional && draw.maybe("unbatched") ? full_rank - 1 : full_rank;
  Shape sizes = draw.shape(rank, rank);
  place_length(draw, sizes, dims);
  economise(draw, sizes);
  if (draw.plan().growth == Growth::models) {
    // Room for the windows that models have. Growing the call then sets the sizes.
    std::fill(sizes.end() - dims, sizes.end(), dims == 3 ? 4 : 16);
  } else if (draw.plan().growth != Growth::none || !draw.maybe("cramped")) {
    make_room(draw, sizes, dims);
  }
  if (draw.flaw("rank too high")) {
    sizes.insert(sizes.begin(), full_rank + 1 - rank, 1);
  } else if (draw.flaw("rank too low")) {
    return space_of(sizes, optional ? dims : dims + 1);
  }
  return sizes;
}

TensorSpec draw_companion(Draw& draw, std::string_view name, const Shape& sizes) {
  const Dtype other = draw.dtype() == Dtype::float64 ? Dtype::float32 : Dtype::float64;
  return draw.tensor(name, sizes, draw.flaw("dtypes differ") ? other : draw.dtype());
}

void draw_grad_output(Draw& draw, Shape sizes) {
  // A kernel that fails to check would write past its result for a larger one, and harm later
  // cases.
  if (draw.flaw("grad_output is too small")) {
    std::int64_t& size = sizes[draw.random().below(sizes.size())];
    size -= size > 1 ? 1 : 0;
  }
  draw_companion(draw, "grad_output", sizes);
}

void require_image(const Array& image, std::size_t dims, Batch batch) {
  const std::size_t rank = image.sizes.size();
  require(rank == dims + 2 || (rank == dims + 1 && batch == Batch::optional),
          "the image has the wrong rank");
  require(count_of(space_of(image.sizes, dims)) > 0, "a spatial dimension is empty");
}

void require_same_dtype(const Result& image, const Array& other) {
  // PyTorch often notices only when it reads the elements.
  specified_if(image.dtype == other.dtype || (image.count() > 0 && other.count() > 0));
  require(image.dtype == other.dtype, "the operands differ in dtype");
}

void require_grad_output(const Arguments& arguments, const Result& image, const Shape& space) {
  const Operand& gradient = arguments.tensor("grad_output");
  const bool fitting = gradient.sizes == with_space(image.sizes, space);
  // An empty batch has the same gradient whatever comes in.
  specified_if(fitting || image.count() > 0);
  require(fitting, "grad_output does not have the shape of the result");
  require_same_dtype(image, gradient);
}

Array map_planes(const Array& source, const Shape& space,
                 std::function<Number(std::int64_t start, std::int64_t place)> element) {
  const std::int64_t area = count_of(space_of(source.sizes, space.size()));
  const std::int64_t places = count_of(space);
  auto reader = [=, element = std::move(element)](Run run, std::span<Number> block) {
    for (std::size_t k = 0; k < block.size(); ++k) {
      block[k] = element(run[k] / places * area, run[k] % places);
    }
  };
  return {source.dtype, with_space(source.sizes, space), std::move(reader),
          period_by_parts(source, area, places)};
}

MemoryFormat memory_format_of(const Operand& image, std::size_t dims) {
  const Geometry& geometry = image.geometry;
  if (dims > 1 && image.sizes.size() == dims + 2 && !geometry.is_contiguous() &&
      geometry.strides == channels_last_strides(image.sizes)) {
    return MemoryFormat::channels_last;
  }
  // Some kernels take the second of four dimensions for channels, even in an unbatched volume.
  const std::int64_t channel_stride = std::min(channels_of(geometry.strides, dims),
                                               image.rank() == 4 ? geometry.strides[1] : INT64_MAX);
  const bool channels_outside = channel_stride > geometry.strides.back();
  return channels_outside ? MemoryFormat::contiguous : MemoryFormat::open;
}

Result in_format(MemoryFormat format, Result result) {
  if (format != MemoryFormat::open) {
    result.strides = format == MemoryFormat::contiguous ? contiguous_strides(result.sizes)
                                                        : channels_last_strides(result.sizes);
  }
  return result;
}

void tile_images(Sites& sites) {
  sites.tile(Tiling::batch, "N");
  sites.tile(Tiling::spatial, "D H W out_D out_H out_W");
  sites.models.sizes = {"N=2 C=32 H=14 W=14 out_H=28 out_W=28",
                        "N=1 C=3 H=56 W=56 out_H=32 out_W=32", "N=1 C=256 H=7 W=7 out_H=1 out_W=1"};
}

void image_dimensions(Sites& sites, std::size_t dims) {
  tile_images(sites);
  constexpr auto images = std::to_array<std::string_view>({"N C W", "N C H W", "N C D H W"});
  constexpr auto planes = std::to_array<std::string_view>({"N C _", "N C _ _", "N C _ _ _"});
  sites.name({"self", "input"}, images[dims - 1]);
  if (sites.arguments().has("grad_output")) {
    sites.name({"grad_output", "indices"}, planes[dims - 1]);
  }
  // A scale that is given ties the result's size to the image's.
  if (!sites.arguments().has("scales_h") && !sites.arguments().has("scales_w")) {
    sites.name({"output_size"}, "out_D out_H out_W");
  }
}

OpInfo image_family(std::string_view family, DtypeSet dtypes, std::size_t dims,
                    void (*draw)(Draw&, std::size_t), Meta (*meta)(const Arguments&, std::size_t),
                    Expected (*eval)(const Arguments&, std::size_t)) {
  return {.family = family,
          .dtypes = dtypes,
          .draw = [=](Draw& sample) { draw(sample, dims); },
          .meta = [=](const Arguments& arguments) { return meta(arguments, dims); },
          .eval = [=](const Arguments& arguments, const Meta&) { return eval(arguments, dims); },
          .dimensions = [=](Sites& sites) { image_dimensions(sites, dims); },
          .gathers = true};
}

}  // namespace assay::opinfo
