// Average pooling, with fixed and with adaptive windows.
#include <algorithm>
#include <tuple>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/number/sum.h"
#include "assay/opinfo/patterns/windows.h"

namespace assay::opinfo {
namespace {

constexpr DtypeSet fixed_dtypes = dtypes::floating | DtypeSet{Dtype::int64};

/// What a place averages along one dimension, and its factor of the divisor.
struct Span {
  std::int64_t begin;
  std::int64_t end;
  std::int64_t divisor;
};

/// One dimension of a pooling. Neither end of the run moves back from one place to the next.
struct Axis {
  std::int64_t size;
  std::int64_t places;
  std::function<Span(std::int64_t place)> run;
};

struct Pooling {
  Shape space(std::int64_t Axis::* field) const {
    Shape sizes(axes.size());
    std::ranges::transform(axes, sizes.begin(), field);
    return sizes;
  }

  std::vector<Axis> axes;
  /// PyTorch's adaptive pooling divides by the factors one after another.
  bool divides_in_steps = false;
};

/// Adds up the box of one place, from the last dimension to the first. Returns its divisor.
std::int64_t add_box(std::span<const Axis> axes, std::int64_t place, const Array& image,
                     std::int64_t start, std::int64_t step, Sum& sum) {
  if (axes.empty()) {
    sum.add(image[start]);
    return 1;
  }
  const Axis& axis = axes.back();
  const Span run = axis.run(place % axis.places);
  std::int64_t divisor = 1;
  for (std::int64_t i = run.begin; i < run.end; ++i) {
    divisor = add_box(axes.first(axes.size() - 1), place / axis.places, image, start + i * step,
                      step * axis.size, sum);
  }
  return divisor * run.divisor;
}

/// Visits the places whose box holds the element, each with its divisor.
void for_each_box(std::span<const Axis> axes, std::int64_t element, std::int64_t start,
                  std::int64_t step, std::int64_t divisor,
                  const std::function<void(std::int64_t, std::int64_t)>& visit) {
  if (axes.empty()) {
    visit(start, divisor);
    return;
  }
  const Axis& axis = axes.back();
  const std::int64_t i = element % axis.size;
  std::int64_t place = 0;
  for (std::int64_t beyond = axis.places; place < beyond;) {
    const std::int64_t middle = (place + beyond) / 2;
    std::tie(place, beyond) =
        axis.run(middle).end <= i ? std::pair(middle + 1, beyond) : std::pair(place, middle);
  }
  for (; place < axis.places && axis.run(place).begin <= i; ++place) {
    for_each_box(axes.first(axes.size() - 1), element / axis.size, start + place * step,
                 step * axis.places, divisor * axis.run(place).divisor, visit);
  }
}

/// Integers divide toward zero.
Number truncated(const Number& total, std::int64_t divisor) {
  const bool overflows = divisor == -1 && total.integer() == INT64_MIN;
  return overflows ? left_open(total) : exactly(total.dtype, total.integer() / divisor);
}

Number as_divisor(std::int64_t divisor, Dtype dtype) {
  return cast(exactly(Dtype::int64, divisor), dtype);
}

Array averages(const Pooling& pooling, const Array& image) {
  return map_planes(image, pooling.space(&Axis::places), [=](auto start, auto place) {
    Sum sum(image.dtype);
    const std::int64_t divisor = add_box(pooling.axes, place, image, start, 1, sum);
    if (is_exact(image.dtype)) {
      return truncated(sum.total(), divisor);
    }
    const auto divide = [&] {
      return sum.divided_by(as_divisor(divisor, compute_dtype(image.dtype)));
    };
    return pooling.divides_in_steps ? in_several_steps(divide)() : divide();
  });
}

/// Each element gets its share of every average that it is part of.
Array shares(const Pooling& pooling, const Array& gradient) {
  return map_planes(gradient, pooling.space(&Axis::size), [=](auto start, auto element) {
    Sum sum(gradient.dtype);
    const auto add_share = [&](std::int64_t place, std::int64_t divisor) {
      const Number whole = gradient[place];
      sum.add(is_exact(whole.dtype) ? truncated(whole, divisor)
                                    : whole / as_divisor(divisor, whole.dtype));
      sum.may_store();
    };
    for_each_box(pooling.axes, element, start, 1, 1, std::cref(add_share));
    return sum.total();
  });
}

Pooling fixed_pooling(const Arguments& arguments, const Array& image, std::size_t dims) {
  std::optional<std::int64_t> given;
  if (arguments.has("divisor_override")) {
    given = arguments.integer("divisor_override");
    require(given != 0, "the divisor is 0");
  }
  Pooling pooling;
  pooling.axes.reserve(dims);
  for (const Window& window : pooling_windows(arguments, image, dims)) {
    const auto run = [=, padded = arguments.flag("count_include_pad")](std::int64_t place) {
      const std::int64_t first = window.element(place, 0);
      const std::int64_t last = std::min(first + window.kernel, window.size + window.padding);
      const std::int64_t begin = std::max(first, 0L);
      const std::int64_t end = std::min(last, window.size);
      return Span{begin, end, given.value_or(padded ? last - first : end - begin)};
    };
    pooling.axes.push_back({window.size, window.places, run});
    given = given ? std::optional(1L) : given;
  }
  return pooling;
}

Pooling adaptive_pooling(const Array& image, const Shape& places) {
  const Shape space = space_of(image.sizes, places.size());
  Pooling pooling{std::vector<Axis>(places.size()), true};
  for (std::size_t d = 0; d < places.size(); ++d) {
    const auto run = [size = space[d], count = places[d]](std::int64_t place) {
      const std::int64_t begin = place * size / count;
      const std::int64_t end = ((place + 1) * size + count - 1) / count;
      return Span{begin, end, end - begin};
    };
    pooling.axes[d] = {space[d], places[d], run};
  }
  return pooling;
}

/// The elements in the box of a middle place.
std::int64_t terms_of(const Pooling& pooling) {
  std::int64_t terms = 1;
  for (const Axis& axis : pooling.axes) {
    const Span middle = axis.places == 0 ? Span() : axis.run(axis.places / 2);
    terms *= middle.end - middle.begin;
  }
  return terms;
}

/// The 3-d kernels do not keep an image channels-last, and the 1-d operators call the 2-d ones.
Meta pooled_meta(const Operand& image, std::size_t dims, const Shape& space, std::int64_t terms) {
  return {in_format(dims == 2   ? memory_format_of(image, dims)
                    : dims == 3 ? MemoryFormat::contiguous
                                : MemoryFormat::open,
                    {image.dtype, with_space(image.sizes, space)}),
          {.terms = terms}};
}

void draw_avg_pool(Draw& draw, std::size_t dims) {
  const Shape sizes = draw_image_shape(draw, dims, Batch::optional);
  Windows windows = draw_windows(draw, space_of(sizes, dims), plane_count(sizes, dims));
  set_windows(draw, windows);
  if (draw.takes("grad_output")) {
    draw_grad_output(draw, with_space(sizes, each(windows, &Window::places)));
  }
  draw.tensor("self", sizes, draw.dtype());
  draw.set("count_include_pad", Scalar(!draw.maybe("padding does not count")));
  if (draw.takes("divisor_override") && draw.maybe("divisor_override")) {
    draw.set_int("divisor_override", draw.flaw("divisor 0") ? 0 : draw.pick("divisor", {3, 1, -2}));
  }
}

Meta avg_pool_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Pooling pooling = fixed_pooling(arguments, self, dims);
  Meta meta = pooled_meta(self, dims, pooling.space(&Axis::places), terms_of(pooling));
  // In three dimensions PyTorch does not count the padding when it asks whether the kernel fits.
  meta.may_refuse = dims == 3 && !std::ranges::equal(per_dimension(arguments, "kernel_size", dims),
                                                     space_of(self.sizes, dims), std::less_equal());
  return meta;
}

Expected avg_pool(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  return averages(fixed_pooling(arguments, self, dims), self);
}

Meta avg_pool_backward_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  specified_if(fixed_dtypes.contains(self.dtype));
  const Pooling pooling = fixed_pooling(arguments, self, dims);
  require_grad_output(arguments, like(self), pooling.space(&Axis::places));
  return pooled_meta(self, dims, pooling.space(&Axis::size), terms_of(pooling));
}

Expected avg_pool_backward(const Arguments& arguments, std::size_t dims) {
  return shares(fixed_pooling(arguments, arguments.tensor("self"), dims),
                arguments.tensor("grad_output"));
}

Shape draw_adaptive_places(Draw& draw, const Shape& sizes, std::size_t dims) {
  const bool long_sum = draw.plan().along_length;
  const std::size_t kinds = long_sum ? 2 : count_of(sizes) > 4096 ? 5 : 6;
  const std::size_t chosen = draw.choose("output size", kinds);
  const bool differ = dims > 1 && draw.maybe("dimensions differ");
  Shape places = space_of(sizes, dims);
  for (std::int64_t& size : places) {
    const std::size_t kind = differ && draw.random().coin() ? draw.random().below(kinds) : chosen;
    size = std::max(Shape{2, 1, size / 2, size * 2 / 3 + 1, size, size * 3 / 2 + 1}[kind], 1L);
  }
  return places;
}

void draw_adaptive_avg_pool(Draw& draw, std::size_t dims) {
  const Shape sizes = draw_image_shape(draw, dims, Batch::optional);
  Shape places = draw_adaptive_places(draw, sizes, dims);
  if (draw.takes("grad_output")) {
    draw_grad_output(draw, with_space(sizes, places));
  } else if (draw.flaw("negative output size")) {
    places.back() = -1;
  } else if (draw.flaw("output_size too long")) {
    places.push_back(1);
  } else if (std::ranges::count(draw.plan().sizes, Size::empty) > 0 &&
             draw.random().below(16) == 0) {
    places.back() = 0;
  }
  draw.tensor("self", sizes, draw.dtype());
  draw.set("output_size", places);
}

Meta adaptive_avg_pool_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Shape& places = arguments.integers("output_size");
  // Where there are no elements, the 1-d operator may take a mean instead, and the 3-d one refuses
  // an image without channels.
  specified_if(self.count() > 0 || dims > 1 || places != Shape{1});
  require_image(self, dims, Batch::optional);
  specified_if(dims < 3 || channels_of(self.sizes, dims) > 0);
  require(places.size() == dims, "output_size has the wrong length");
  require(std::ranges::min(places) >= 0, "an output size is negative");
  return pooled_meta(self, dims, places, terms_of(adaptive_pooling(self, places)));
}

Expected adaptive_avg_pool(const Arguments& arguments, std::size_t) {
  const Operand& self = arguments.tensor("self");
  return averages(adaptive_pooling(self, arguments.integers("output_size")), self);
}

Meta adaptive_avg_pool_backward_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Operand& given = arguments.tensor("grad_output");
  specified_if(is_floating(self.dtype));
  require_image(given, dims, Batch::optional);
  require_image(self, dims, Batch::optional);
  specified_if(channels_of(self.sizes, dims) > 0);
  require_grad_output(arguments, like(self), space_of(given.sizes, dims));
  return pooled_meta(self, dims, space_of(self.sizes, dims),
                     1 + given.count() / std::max(self.count(), 1L));
}

Expected adaptive_avg_pool_backward(const Arguments& arguments, std::size_t dims) {
  const Operand& gradient = arguments.tensor("grad_output");
  return shares(adaptive_pooling(arguments.tensor("self"), space_of(gradient.sizes, dims)),
                gradient);
}

OpInfo fixed_family(std::string_view family, std::size_t dims) {
  OpInfo info = image_family(family, fixed_dtypes, dims, draw_avg_pool, avg_pool_meta, avg_pool);
  info.accumulates = true;
  return info;
}

OpInfo adaptive_family(std::string_view family, std::size_t dims) {
  OpInfo info = image_family(family, dtypes::floating, dims, draw_adaptive_avg_pool,
                             adaptive_avg_pool_meta, adaptive_avg_pool);
  info.accumulates = true;
  return info;
}

}  // namespace

std::vector<OpInfo> avg_pool_families() {
  OpInfo backward = image_family("avg_pool2d_backward", fixed_dtypes, 2, draw_avg_pool,
                                 avg_pool_backward_meta, avg_pool_backward);
  backward.dimensions = [](Sites& sites) { pooling_dimensions(sites, 2); };
  return {
      fixed_family("avg_pool1d", 1),
      fixed_family("avg_pool2d", 2),
      fixed_family("avg_pool3d", 3),
      backward,
      adaptive_family("adaptive_avg_pool1d", 1),
      adaptive_family("_adaptive_avg_pool2d", 2),
      adaptive_family("_adaptive_avg_pool3d", 3),
      image_family("_adaptive_avg_pool2d_backward", dtypes::floating, 2, draw_adaptive_avg_pool,
                   adaptive_avg_pool_backward_meta, adaptive_avg_pool_backward),
  };
}

}  // namespace assay::opinfo
