// Max pooling with indices. An index is the row-major position of an element in its plane.
#include <algorithm>
#include <memory>
#include <numeric>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/sum.h"
#include "assay/opinfo/patterns/windows.h"

namespace assay::opinfo {
namespace {

/// The largest element of a window, and the range of the indices that may have it.
struct Maximum {
  /// NaN wins.
  void consider(const Number& next, std::int64_t element) {
    const bool alone = last < 0;
    const bool both_nan = next.is_nan() && value.is_nan();
    const bool tie = !alone && (both_nan || compare(next, value) == 0 ||
                                distance(next, value) <= next.radius + value.radius);
    if (tie) {
      const double radius = std::max(value.radius, next.radius);
      value = with_any_zero_sign(compare(next, value) > 0 ? next : value);
      value.radius = radius;
      first = std::min(first, element);
      last = std::max(last, element);
    } else if (alone || next.is_nan() || compare(next, value) > 0) {
      value = next;
      first = last = element;
    }
  }

  Number value;
  std::int64_t first = -1;
  std::int64_t last = -1;  ///< Stays -1 if a dilated window steps over every element.
};

Maximum maximum_of(const Windows& windows, const Array& image, std::int64_t start,
                   std::int64_t place) {
  Maximum best{
      exactly(image.dtype, is_exact(image.dtype) ? format_of(image.dtype).lowest : -HUGE_VAL)};
  const auto consider = [&](const Contact& at) {
    best.consider(image[start + at.element], at.element);
  };
  for_each_contact(windows, &Contact::place, place, std::cref(consider));
  return best;
}

/// An index that has passed is right already, unless several may be.
void verify_indices(const Windows& windows, const Array& image, const Array& permitted,
                    std::span<const Array> got) {
  const std::int64_t area = count_of(each(windows, &Window::size));
  const std::int64_t places = count_of(each(windows, &Window::places));
  const std::int64_t count = permitted.count();
  Cursor ranges(permitted, {}, permitted.period());
  for (std::int64_t phase = 0; phase < permitted.period(); ++phase) {
    const Number range = ranges.next();
    for (std::int64_t i = phase; range.radius > 0 && !range.is_open() && i < count;
         i += permitted.period()) {
      const std::int64_t index = got[1][i].integer();
      if (!covers(windows, i % places, index) ||
          !accepts(image[i / places * area + index], got[0][i])) {
        throw Violation("index " + std::to_string(index) + " of result " + std::to_string(i) +
                        " does not point at the maximum in its window");
      }
    }
  }
}

Meta max_pool_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Windows windows = pooling_windows(arguments, self, dims);
  const Shape sizes = with_space(self.sizes, each(windows, &Window::places));
  Meta meta(in_format(memory_format_of(self, dims), {self.dtype, sizes}),
            {.terms = count_of(each(windows, &Window::kernel))});
  meta.results.push_back(in_format(memory_format_of(self, dims), {Dtype::int64, sizes}));
  meta.follows_choices = meta.has_joint_rule = true;
  return meta;
}

Expected max_pool(const Arguments& arguments, std::size_t dims) {
  const Array& image = arguments.tensor("self");
  const Windows windows = pooling_windows(arguments, image, dims);
  const Shape places = each(windows, &Window::places);
  const std::int64_t area = count_of(space_of(image.sizes, dims));
  const Array chosen = arguments.choices.empty() ? Array() : arguments.choices.back();

  const Array values =
      map_planes(image, places, [=, count = count_of(places)](auto start, auto place) {
        const Maximum best = maximum_of(windows, image, start, place);
        if (best.first == best.last || best.value.node == 0 || !chosen.exists()) {
          return best.value;
        }
        // The gradient goes to the tie that the backend has named, if it is one.
        const std::int64_t index = chosen[start / area * count + place].integer();
        const Number named = covers(windows, place, index) ? image[start + index] : best.value;
        return compare(named, best.value) == 0 ? with_any_zero_sign(named) : best.value;
      });
  Array indices = map_planes(image, places, [=](auto start, auto place) {
    const Maximum best = maximum_of(windows, image, start, place);
    return open_if(best.last < 0, between(Dtype::int64, best.first, best.last));
  });
  indices.dtype = Dtype::int64;

  Expected expected = {values, indices};
  expected.verify = [=](std::span<const Array> got) {
    verify_indices(windows, image, indices, got);
  };
  return expected;
}

void draw_max_pool(Draw& draw, std::size_t dims) {
  const Shape sizes = draw_image_shape(draw, dims, Batch::optional);
  Windows windows = draw_windows(draw, space_of(sizes, dims), 2 * plane_count(sizes, dims));
  set_windows(draw, windows);
  TensorSpec self = draw.tensor("self", sizes);
  // Masked inputs are mostly -inf, so that whole windows hold nothing above a kernel's start value.
  if (draw.plan().values.size() > 3 && self.fill.kind == Values::negative && draw.maybe("masked")) {
    const Scalar least =
        is_exact(self.dtype) ? Scalar(format_of(self.dtype).least_integer) : Scalar(-HUGE_VAL);
    self.fill = {Values::listed, std::vector(draw.random().among(Shape{1, 7, 13}), least)};
    self.fill.numbers.back() = self.fill.numbers.size() > 1 ? Scalar(1L) : least;
    draw.set("self", self);
  }
}

/// Indices for one or two planes, each of an element in its own window.
Fill draw_indices(Draw& draw, const Windows& windows) {
  const std::int64_t places = count_of(each(windows, &Window::places));
  Fill indices{Values::listed,
               std::vector<Scalar>(std::max(places * draw.random().between(1, 2), 1L), 0L)};
  for (std::int64_t i = 0; places > 0 && i < std::ssize(indices.numbers); ++i) {
    std::int64_t seen = 0;
    for_each_contact(windows, &Contact::place, i % places, [&](const Contact& at) {
      if (draw.random().below(++seen) == 0) {
        indices.numbers[i] = at.element;
      }
    });
  }
  return indices;
}

void draw_max_pool_backward(Draw& draw, std::size_t dims) {
  // A case spells its indices out, so a plane has few of them.
  constexpr std::int64_t most_places = 40;
  const Shape sizes = draw_image_shape(draw, dims, Batch::optional);
  Windows windows = draw_windows(draw, space_of(sizes, dims), plane_count(sizes, dims));
  while (count_of(each(windows, &Window::places)) > most_places) {
    Window& densest = *std::ranges::max_element(windows, {}, &Window::places);
    densest.stride *= 2;
    densest.slide_over(densest.size);
  }
  const Fill indices = draw_indices(draw, windows);
  set_windows(draw, windows);
  Shape pooled = with_space(sizes, each(windows, &Window::places));
  draw_grad_output(draw, pooled);
  draw.tensor("self", sizes, draw.dtype());
  pooled.back() += draw.flaw("too many indices") ? 1 : 0;
  draw.auxiliary("indices", pooled, draw.flaw("int32 indices") ? Dtype::int32 : Dtype::int64,
                 indices);
}

Meta max_pool_backward_meta(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Operand& indices = arguments.tensor("indices");
  specified_if(is_floating(self.dtype));
  const Windows windows = pooling_windows(arguments, self, dims);
  const Shape space = each(windows, &Window::places);
  require_grad_output(arguments, like(self), space);
  const bool fitting =
      indices.sizes == with_space(self.sizes, space) && indices.dtype == Dtype::int64;
  specified_if(fitting || self.count() > 0);
  require(fitting, "indices are not int64, or not of the shape of the result");

  // PyTorch's CPU follows any index, and its CUDA only those that lie in their window.
  const std::int64_t places = count_of(space);
  for (std::int64_t i = 0, distinct = period_by_parts(indices, places, places); i < distinct; ++i) {
    specified_if(covers(windows, i % places, indices[i].integer()));
  }
  return in_format(memory_format_of(self, dims), like(self));
}

Expected max_pool_backward(const Arguments& arguments, std::size_t dims) {
  const Operand& self = arguments.tensor("self");
  const Array& indices = arguments.tensor("indices");
  const Array& gradient = arguments.tensor("grad_output");
  const Windows windows = pooling_windows(arguments, self, dims);
  const std::int64_t area = count_of(each(windows, &Window::size));
  const std::int64_t places = count_of(each(windows, &Window::places));
  const auto element = [=](std::int64_t i) {
    Sum sum(gradient.dtype);
    const auto add_if_chosen = [&](const Contact& at) {
      if (const std::int64_t place = i / area * places + at.place;
          indices[place].integer() == i % area) {
        sum.add(gradient[place]);
        sum.may_store();
      }
    };
    for_each_contact(windows, &Contact::element, i % area, std::cref(add_if_chosen));
    return sum.total();
  };
  return generate(self.dtype, self.sizes, element,
                  common_period(period_by_parts(gradient, places, area),
                                period_by_parts(indices, places, area)));
}

/// For each place of a plane, an element in its window.
Fill indices_in_windows(const Arguments& arguments, Random& random) {
  const Windows windows = pooling_windows(arguments, arguments.tensor("self"), 2);
  return listed_integers(count_of(each(windows, &Window::places)), [&](std::int64_t place) {
    std::int64_t seen = 0;
    std::int64_t chosen = 0;
    for_each_contact(windows, &Contact::place, place, [&](const Contact& at) {
      chosen = random.below(++seen) == 0 ? at.element : chosen;
    });
    return chosen;
  });
}

}  // namespace

std::vector<OpInfo> max_pool_families() {
  OpInfo backward = image_family("max_pool2d_with_indices_backward", dtypes::floating, 2,
                                 draw_max_pool_backward, max_pool_backward_meta, max_pool_backward);
  backward.dimensions = [](Sites& sites) { pooling_dimensions(sites, 2); };
  backward.roles = {{"indices", Role::index, indices_in_windows}};
  return {
      image_family("max_pool2d_with_indices", dtypes::real_numbers, 2, draw_max_pool, max_pool_meta,
                   max_pool),
      image_family("max_pool3d_with_indices", dtypes::real_numbers, 3, draw_max_pool, max_pool_meta,
                   max_pool),
      backward,
  };
}

}  // namespace assay::opinfo
