// Views that reorder, merge, add or drop dimensions.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/views.h"

namespace assay::opinfo {
namespace {

void draw_transpose(Draw& draw) {
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  draw.axis("dim0", sizes);
  draw.axis("dim1", sizes);
}

Result with_swapped(const Operand& self, std::int64_t dim0, std::int64_t dim1) {
  const std::int64_t a = axis_of(dim0, self.rank());
  const std::int64_t b = axis_of(dim1, self.rank());
  Geometry geometry = self.geometry;
  if (a != b) {
    std::swap(geometry.sizes[a], geometry.sizes[b]);
    std::swap(geometry.strides[a], geometry.strides[b]);
  }
  return view_at(self.dtype, geometry);
}

Meta transpose(const Arguments& arguments) {
  return with_swapped(arguments.tensor("self"), arguments.integer("dim0"),
                      arguments.integer("dim1"));
}

void draw_t(Draw& draw) {
  draw.tensor("self", draw.flaw("too many dimensions") ? draw.shape(3) : draw.shape(0, 2));
}

Meta t(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  require(self.rank() <= 2, "the tensor has more than two dimensions");
  return with_swapped(self, 0, -1);
}

void draw_permute(Draw& draw) {
  enum Order : std::uint8_t { rotated, shuffled, reversed, unchanged };
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  const std::int64_t rank = std::ssize(sizes);
  Random& random = draw.random();
  const std::size_t order = draw.choose("order", 4);
  const bool from_either_end = draw.maybe("negative dims");
  Shape dims;
  for (std::int64_t axis = 0; axis < rank; ++axis) {
    const Shape places = {std::max<std::int64_t>(axis - 1, 0), random.below(axis + 1), 0, axis};
    dims.insert(dims.begin() + places[order],
                from_either_end && random.coin() ? axis - rank : axis);
  }
  if (rank > 1 && draw.flaw("dimension named twice")) {
    dims.back() = dims.front();
  } else if (rank > 0 && draw.flaw("dimension out of range")) {
    dims[random.below(rank)] = random.coin() ? rank : -rank - 1;
  } else if (rank > 0 && draw.flaw("too few dims")) {
    dims.pop_back();
  } else if (draw.flaw("too many dims")) {
    dims.push_back(rank);
  }
  draw.set("dims", dims);
}

Meta permute(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  Shape dims = arguments.integers("dims");
  require(std::ssize(dims) == self.rank(), "dims does not name every dimension");
  named_axes(dims, self.rank());
  for (std::int64_t& dim : dims) {
    dim = axis_of(dim, self.rank());
  }
  return view_at(self.dtype, self.geometry.permuted(dims));
}

void draw_squeeze(Draw& draw) {
  enum Ones : std::uint8_t { named, as_drawn, some_more };
  Shape sizes = draw.shape();
  Shape dims;
  if (draw.takes("dim")) {
    dims = draw.schema().parameters[1].type.list ? draw_axis_list(draw, "dim", sizes)
                                                 : Shape{draw.axis("dim", sizes)};
  }
  const std::size_t ones = draw.choose("sizes of 1", 3);
  const std::int64_t rank = std::ssize(sizes);
  for (std::int64_t axis = 0; ones != as_drawn && axis < rank; ++axis) {
    const bool is_named =
        std::ranges::count(dims, axis) + std::ranges::count(dims, axis - rank) > 0;
    // A long dimension stays, since it is what its sample is about.
    if (sizes[axis] < 8 && (is_named || (ones == some_more && draw.random().coin()))) {
      sizes[axis] = 1;
    }
  }
  draw.tensor("self", sizes);
}

Meta squeeze(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  std::vector<bool> named(self.rank(), true);
  if (arguments.has("dim")) {
    const std::optional<Shape> dims = arguments.get<Shape>("dim");
    named = named_axes(dims ? *dims : Shape{arguments.integer("dim")}, self.rank());
  }
  Geometry geometry = self.geometry;
  for (std::int64_t axis = geometry.rank() - 1; axis >= 0; --axis) {
    if (named[axis] && geometry.sizes[axis] == 1) {
      geometry = without_axis(geometry, axis);
    }
  }
  return view_at(self.dtype, geometry);
}

void draw_unsqueeze(Draw& draw) {
  Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  sizes.push_back(1);
  draw.axis("dim", sizes);
}

Meta unsqueeze(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const std::int64_t axis = axis_of(arguments.integer("dim"), self.rank() + 1);
  Geometry geometry = self.geometry;
  geometry.sizes.insert(geometry.sizes.begin() + axis, 1);
  geometry.strides.insert(geometry.strides.begin() + axis, 1);
  return view_at(self.dtype, geometry);
}

void draw_diagonal(Draw& draw) {
  const Shape sizes = draw.flaw("a vector") ? Shape{3} : draw.shape(2);
  draw.tensor("self", sizes);
  const std::int64_t rank = std::ssize(sizes);
  const std::int64_t row = draw.axis("dim1", sizes);
  const std::int64_t distance =
      draw.flaw("one dimension twice") ? 0 : draw.pick("dim2", {1L, rank - 1, rank / 2});
  const std::int64_t column = (row + distance) % rank;
  const std::int64_t dim2 = draw.flaw("dim2") ? rank : column;
  draw.set_int("dim2", draw.maybe("dim2 from the end") ? dim2 - rank : dim2);
  draw.set_int("offset", draw.pick("offset", {0L, 1L, -1L, 2L, sizes[column] - 1, 1 - sizes[row],
                                              sizes[column], -sizes[row] - 1}));
}

Meta diagonal(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const std::int64_t row = axis_of(arguments.integer("dim1"), self.rank());
  const std::int64_t column = axis_of(arguments.integer("dim2"), self.rank());
  require(row != column, "dim1 and dim2 are the same dimension");
  const std::int64_t offset = arguments.integer("offset");
  const std::int64_t top = std::max<std::int64_t>(-offset, 0);
  const std::int64_t left = std::max<std::int64_t>(offset, 0);
  const std::int64_t length = std::min(self.sizes[row] - top, self.sizes[column] - left);
  const Geometry& from = self.geometry;
  Geometry to = without_axis(without_axis(from, std::max(row, column)), std::min(row, column));
  to.sizes.push_back(std::max<std::int64_t>(length, 0));
  to.strides.push_back(from.strides[row] + from.strides[column]);
  to.offset += length > 0 ? top * from.strides[row] + left * from.strides[column] : 0;
  return view_at(self.dtype, to);
}

}  // namespace

std::vector<OpInfo> permute_families() {
  return with_copies({
      view_family("transpose", draw_transpose, transpose),
      view_family("t", draw_t, t),
      view_family("permute", draw_permute, permute),
      view_family("squeeze", draw_squeeze, squeeze),
      view_family("unsqueeze", draw_unsqueeze, unsqueeze),
      view_family("diagonal", draw_diagonal, diagonal),
  });
}

}  // namespace assay::opinfo
