// Views that rearrange or select from dimensions, and the copies of such views.
#include "assay/opinfo/families/view.h"

#include <algorithm>

#include "assay/opinfo/families/families.h"

namespace assay::opinfo {
namespace {

void draw_transpose(Draw& draw) {
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  draw.axis("dim0", sizes);
  draw.axis("dim1", sizes);
}

Expected transpose(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  const std::int64_t a = axis_of(arguments.integer("dim0"), self.rank());
  const std::int64_t b = axis_of(arguments.integer("dim1"), self.rank());
  return view_by(self, [&](Geometry geometry) {
    if (a != b) {
      std::swap(geometry.sizes[a], geometry.sizes[b]);
      std::swap(geometry.strides[a], geometry.strides[b]);
    }
    return geometry;
  });
}

void draw_narrow(Draw& draw) {
  enum Part : std::uint8_t { middle, head, tail, whole, one, nothing };
  const Shape sizes = draw.flaw("0-dim self") ? Shape{} : draw.shape(1);
  draw.tensor("self", sizes);
  const std::int64_t axis = draw.axis("dim", sizes);
  const std::int64_t size = sizes.empty() ? 1 : sizes[axis];
  const std::size_t part = draw.choose("part", 6);
  const std::int64_t margin = std::min(size / 2, draw.random().between(1, 3));
  std::int64_t start = part == head || part == whole ? 0 : margin;
  std::int64_t length =
      size - start - (part == head || (part == middle && size > 2 * margin) ? margin : 0);
  if (part == one || part == nothing) {
    length = std::min<std::int64_t>(size, part == one ? 1 : 0);
    start = draw.random().coin() ? size - length : draw.random().between(0, size - length);
  }
  if (draw.flaw("past the end")) {
    length = size - start + 1;
  } else if (draw.flaw("negative length")) {
    length = -1;
  } else if (draw.flaw("start out of range")) {
    start = draw.random().coin() ? size + 1 : -size - 1;
  } else if (start < size && draw.maybe("start from the end")) {
    start -= size;
  }
  if (draw.takes_tensor("start")) {
    const Dtype dtype = draw.flaw("start is not an integer")
                            ? Dtype::float32
                            : draw.pick("start dtype", {Dtype::int64, Dtype::int32});
    const Shape start_sizes = draw.flaw("start has dimensions") ? Shape{1} : Shape{};
    draw.auxiliary("start", start_sizes, dtype, {Values::listed, {start}});
  } else {
    draw.set_int("start", start);
  }
  draw.set_int("length", length);
}

std::int64_t start_of(const Arguments& arguments) {
  const Operand start = arguments.operand("start");
  require(start.rank() == 0 && category(start.dtype) == Category::integer,
          "start is not a 0-dim integer");
  return start.at(0).integer();
}

Result narrowed(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  require(self.rank() > 0, "a 0-dim tensor cannot be narrowed");
  const std::int64_t axis = axis_of(arguments.integer("dim"), self.rank());
  const std::int64_t size = self.sizes[axis];
  const std::int64_t length = arguments.integer("length");
  std::int64_t start = start_of(arguments);
  require(start >= -size && start <= size, "start is out of range");
  start += start < 0 ? size : 0;
  require(length >= 0 && start + length <= size, "start + length is not within the dimension");
  return view_by(self, [&](Geometry geometry) {
    geometry.sizes[axis] = length;
    geometry.offset += start * geometry.strides[axis];
    return geometry;
  });
}

Expected narrow_copy(const Arguments& arguments) {
  Result result = narrowed(arguments);
  result.view.reset();
  result.strides = contiguous_strides(result.sizes);
  return result;
}

void draw_expand(Draw& draw) {
  Shape sizes = draw.shape();
  const Shape from = draw.broadcastable("self", sizes);
  draw.tensor("self", from);
  const std::size_t added = sizes.size() - from.size();
  if (!from.empty() && draw.maybe("keep with -1")) {
    sizes[added + draw.random().below(from.size())] = -1;
  }
  if (!from.empty() && draw.flaw("size differs")) {
    sizes.back() = from.back() + 1;
  } else if (!from.empty() && draw.flaw("too few dimensions")) {
    sizes.assign(from.begin() + 1, from.end());
  } else if (draw.flaw("-1 for a new dimension")) {
    sizes.insert(sizes.begin(), -1);
  }
  draw.set("size", sizes);
  draw.flag("implicit");
}

Expected expand_view(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  const Shape sizes = *arguments.get<Shape>("size");
  const std::int64_t added = std::ssize(sizes) - self.rank();
  require(added >= 0, "size has fewer dimensions than the tensor");
  return view_by(self, [&](const Geometry& from) {
    Geometry to{sizes, Shape(sizes.size()), from.offset};
    for (std::int64_t axis = 0; axis < to.rank(); ++axis) {
      const std::int64_t old = axis - added;
      if (old >= 0 && (sizes[axis] == -1 || sizes[axis] == from.sizes[old])) {
        to.sizes[axis] = from.sizes[old];
        to.strides[axis] = from.strides[old];
      } else {
        require(sizes[axis] >= 0, "a new size is negative");
        require(old < 0 || from.sizes[old] == 1, "only a dimension of size 1 can be expanded");
      }
    }
    return to;
  });
}

void draw_as_strided(Draw& draw) {
  const Shape sizes = draw.shape();
  const auto layout = static_cast<Layout>(draw.choose("view layout", layout_count));
  Geometry view =
      lay_out(suits(layout, sizes, false) ? layout : Layout::shifted, sizes, draw.random().next());
  const bool with_offset = draw.maybe("storage_offset");
  view.offset *= with_offset ? 1 : 0;
  const std::int64_t needed = std::max<std::int64_t>(view.extent() + draw.random().below(3), 1);
  const std::int64_t half = (needed + 1) / 2;
  const Geometry self =
      draw.tensor("self",
                  draw.pick("self shape", {Shape{needed}, Shape{2, half}, Shape{1, half, 1, 2}}))
          .geometry;
  if (with_offset && view.count() > 0 && draw.flaw("past the storage")) {
    view.offset += self.extent() - view.extent() + 1;
  } else if (with_offset && draw.flaw("negative offset")) {
    view.offset = -1;
  } else if (!sizes.empty() && draw.flaw("negative stride")) {
    view.strides.back() = -1;
  } else if (draw.flaw("one stride too many")) {
    view.strides.push_back(1);
  }
  draw.set("size", view.sizes);
  draw.set("stride", view.strides);
  if (with_offset) {
    draw.set_int("storage_offset", view.offset);
  }
}

Expected as_strided(const Arguments& arguments) {
  const Operand self = arguments.tensor("self");
  const Geometry view{
      *arguments.get<Shape>("size"), *arguments.get<Shape>("stride"),
      arguments.has("storage_offset") ? arguments.integer("storage_offset") : self.geometry.offset};
  const auto is_negative = [](std::int64_t value) { return value < 0; };
  require(view.sizes.size() == view.strides.size(), "size and stride differ in length");
  require(std::ranges::none_of(view.sizes, is_negative), "a size is negative");
  require(std::ranges::none_of(view.strides, is_negative), "a stride is negative");
  require(view.offset >= 0, "the storage offset is negative");
  const bool within = view.extent() * element_size(self.dtype) <= self.storage_bytes;
  specified_if(within || view.count() > 0);
  require(within, "the view reaches past its storage");
  return view_of_storage(self, self.dtype, view);
}

}  // namespace

Result view_by(const Operand& self, const std::function<Geometry(const Geometry&)>& rule) {
  const Geometry geometry = rule(self.geometry);
  Result result = select(self, rule(Geometry::contiguous(self.sizes)));
  result.view = geometry;
  return result;
}

Result view_of_storage(const Operand& self, Dtype dtype, const Geometry& geometry) {
  Result result = Array{dtype, geometry.sizes, [load = self.load, dtype, geometry](std::int64_t i) {
                          return load(dtype, geometry.position(i));
                        }};
  result.view = geometry;
  return result;
}

std::vector<OpInfo> view_families() {
  return {
      {.family = "transpose", .draw = draw_transpose, .oracle = transpose},
      {.family = "narrow", .draw = draw_narrow, .oracle = narrowed, .auxiliary = {"start"}},
      {.family = "narrow_copy", .draw = draw_narrow, .oracle = narrow_copy},
      {.family = "expand", .draw = draw_expand, .oracle = expand_view},
      {.family = "as_strided",
       .draw = draw_as_strided,
       .oracle = as_strided,
       .addresses_storage = true},
  };
}

}  // namespace assay::opinfo
