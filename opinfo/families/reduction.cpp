// Reductions over some or all dimensions.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/sum.h"

namespace assay::opinfo {
namespace {

Shape draw_dims(Draw& draw, const Shape& sizes, bool several) {
  const std::int64_t rank = std::max<std::int64_t>(std::ssize(sizes), 1);
  const std::int64_t first = draw.axis("dim", sizes);
  Shape dims = {std::get<std::int64_t>(std::get<Scalar>(draw.argument("dim")))};
  for (std::int64_t axis = 0; several && axis < rank; ++axis) {
    if (axis != first && draw.random().below(3) > 0) {
      const std::int64_t dim = draw.random().coin() ? axis : axis - rank;
      dims.insert(draw.random().coin() ? dims.begin() : dims.end(), dim);
    }
  }
  if (draw.flaw("dimension named twice")) {
    dims.push_back(draw.random().coin() ? first : first - rank);
  }
  return dims;
}

void draw_reduction(Draw& draw) {
  enum Dims : std::uint8_t { one, several, empty_list, none };
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  if (draw.takes("dim")) {
    const std::size_t kind = draw.choose("dims", draw.schema().parameters[1].type.optional ? 4 : 3);
    if (kind != none) {
      draw.set("dim", kind == empty_list ? Shape{} : draw_dims(draw, sizes, kind == several));
    }
  }
  draw.flag("keepdim");
  draw.optional_dtype("dtype");
}

/// `combine` gets the elements that make up one result. No dimensions means all of them.
Array reduce(const Arguments& arguments, const Array& self, Number (*combine)(const Array&)) {
  const Shape dims = arguments.get<Shape>("dim").value_or(Shape{});
  std::vector<bool> reduced(std::max<std::int64_t>(self.rank(), 1), dims.empty());
  for (const std::int64_t dim : dims) {
    const std::int64_t axis = axis_of(dim, self.rank());
    require(!reduced[axis], "a dimension is named twice");
    reduced[axis] = true;
  }
  const Shape strides = contiguous_strides(self.sizes);
  Geometry groups;
  Geometry members;
  Shape sizes;
  for (std::int64_t axis = 0; axis < self.rank(); ++axis) {
    Geometry& side = reduced[axis] ? members : groups;
    side.sizes.push_back(self.sizes[axis]);
    side.strides.push_back(strides[axis]);
    if (!reduced[axis] || arguments.flag("keepdim")) {
      sizes.push_back(reduced[axis] ? 1 : self.sizes[axis]);
    }
  }
  return {self.dtype, sizes, [=, count = members.count()](std::int64_t i) {
            const std::int64_t first = groups.position(i);
            const auto at = [&](std::int64_t k) { return self.at(first + members.position(k)); };
            return combine({self.dtype, {count}, std::cref(at)});
          }};
}

Sum sum_of(const Array& terms) {
  Sum sum(terms.dtype);
  for (std::int64_t i = 0; i < terms.sizes[0]; ++i) {
    sum.add(terms.at(i));
  }
  return sum;
}

Expected sum(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  const Dtype dtype =
      arguments.get<Dtype>("dtype").value_or(is_exact(self.dtype) ? Dtype::int64 : self.dtype);
  return reduce(arguments, cast(self, dtype),
                [](const Array& terms) { return sum_of(terms).total(); });
}

Expected mean(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  const Dtype dtype = arguments.get<Dtype>("dtype").value_or(self.dtype);
  require(!is_exact(dtype), "the mean of integers needs a floating dtype");
  Expected expected =
      reduce(arguments, cast(self, dtype), [](const Array& terms) { return sum_of(terms).mean(); });
  // One of PyTorch's overloads discards the imaginary part, and another refuses to.
  expected.may_refuse = is_complex(self.dtype) && !is_complex(dtype);
  return expected;
}

/// NaN wins. Ties share the gradient evenly, so the result follows their mean.
Number largest(const Array& candidates) {
  Number best = candidates.at(0);
  Real nudges = 0;
  Real radius = 0;
  std::int64_t ties = 0;
  for (std::int64_t i = 0; i < candidates.sizes[0]; ++i) {
    const Number next = candidates.at(i);
    if (next.is_nan()) {
      return next;
    }
    radius = std::max(radius, next.radius);
    if (next.at_rest() > best.at_rest()) {
      best = next;
      nudges = 0;
      ties = 0;
    }
    if (next.at_rest() == best.at_rest()) {
      nudges += next.nudge;
      ++ties;
    }
  }
  Number result =
      exactly(best.dtype, nudges == 0 ? best.at_rest() : best.at_rest() + nudges / ties);
  result.radius = result.is_finite() ? radius : 0;
  result.signless = ties > 1;
  return result;
}

Expected amax(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  specified_if(!is_complex(self.dtype));
  const Array result = reduce(arguments, self, largest);
  const Shape dims = *arguments.get<Shape>("dim");
  const bool has_empty = std::ranges::any_of(dims, [&](std::int64_t dim) {
    return self.rank() > 0 && self.sizes[axis_of(dim, self.rank())] == 0;
  });
  require(dims.empty() ? self.count() > 0 : !has_empty, "an empty dimension has no maximum");
  return result;
}

}  // namespace

std::vector<OpInfo> reduction_families() {
  return {
      {.family = "sum", .draw = draw_reduction, .oracle = sum, .accumulates = true},
      {.family = "mean", .draw = draw_reduction, .oracle = mean, .accumulates = true},
      {.family = "amax", .draw = draw_reduction, .oracle = amax},
  };
}

}  // namespace assay::opinfo
