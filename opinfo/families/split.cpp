// Operators that cut a tensor into a list of views.
#include <algorithm>

#include "assay/opinfo/call/validity.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/views.h"

namespace assay::opinfo {
namespace {

/// Each piece costs a tensor to judge, so a long dimension is cut into no more than this.
constexpr std::int64_t most_pieces = 70;

/// Lengths that add up to `size`.
Shape draw_lengths(Draw& draw, std::int64_t size) {
  const std::int64_t count = draw.pick("pieces", {2L, 1L, 3L, std::min(size, most_pieces)});
  const bool even = !draw.maybe("uneven pieces");
  Shape lengths;
  for (std::int64_t left = count; left > 0; --left) {
    lengths.push_back(even || left == 1 ? size / left : draw.random().below(2 * size / left + 1));
    size -= lengths.back();
  }
  if (draw.maybe("an empty piece")) {
    lengths.insert(lengths.begin() + draw.random().below(lengths.size() + 1), 0);
  }
  if (!lengths.empty() && draw.flaw("another total")) {
    lengths.back() += draw.random().coin() ? 1 : -1;
  } else if (!lengths.empty() && draw.flaw("negative length")) {
    lengths.back() += 1;
    lengths.push_back(-1);
  }
  return lengths;
}

void draw_split(Draw& draw) {
  const Shape sizes = draw.flaw("0-dim self") ? Shape{} : draw.shape(1);
  draw.tensor("self", sizes);
  const std::int64_t axis = draw.axis("dim", sizes);
  const std::int64_t size = sizes.empty() ? 1 : sizes[axis];
  const Parameter& amount = draw.schema().parameters[1];
  if (amount.type.list) {
    const Shape lengths = draw_lengths(draw, size);
    draw.set(amount.name, lengths);
    // Otherwise an invalid call could be refused for the length of `out` alone.
    draw.set("out",
             std::vector(lengths.size(), TensorSpec{draw.dtype(), Geometry::contiguous({0})}));
  } else if (draw.flaw("size is not positive")) {
    draw.set_int(amount.name, -draw.random().below(2));
  } else {
    draw.set_int(amount.name, draw.pick("piece length", {(size + 1) / 2, size / 3 + 1,
                                                         size / most_pieces + 1, size, size + 1}));
  }
}

Meta pieces_of(const Operand& self, std::int64_t axis, const Shape& lengths, bool drop_axis) {
  Meta meta;
  meta.results.reserve(lengths.size());
  std::int64_t start = 0;
  for (const std::int64_t length : lengths) {
    require(length >= 0, "a length is negative");
    Geometry piece = self.geometry;
    piece.sizes[axis] = length;
    piece.offset += start * piece.strides[axis];
    meta.results.push_back(
        view_at(self.dtype, drop_axis ? without_axis(std::move(piece), axis) : std::move(piece)));
    start += length;
  }
  require(start == self.sizes[axis], "the lengths do not add up to the size of the dimension");
  return meta;
}

/// An empty dimension gives one empty piece.
Shape equal_lengths(std::int64_t size, std::int64_t length) {
  require(length > 0 || (length == 0 && size == 0), "the size of a piece is not positive");
  limit_list_length(size == 0 ? 1 : (size - 1) / length + 1);
  Shape lengths = {std::min(length, size)};
  for (size -= length; size > 0; size -= length) {
    lengths.push_back(std::min(length, size));
  }
  return lengths;
}

Meta split(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const std::int64_t axis = existing_axis(arguments.integer("dim"), self.rank());
  const std::string& amount = arguments.schema().parameters[1].name;
  const std::optional<Shape> listed = arguments.get<Shape>(amount);
  return pieces_of(self, axis,
                   listed ? *listed : equal_lengths(self.sizes[axis], arguments.integer(amount)),
                   false);
}

void draw_unbind(Draw& draw) {
  Shape sizes = draw.flaw("0-dim self") ? Shape{} : draw.shape(1);
  const std::int64_t axis = draw.axis("dim", sizes);
  if (!sizes.empty() && sizes[axis] > most_pieces) {
    // The rest of its length goes to a neighbour, if there is one.
    sizes[(axis + 1) % sizes.size()] *= sizes[axis] / most_pieces + 1;
    sizes[axis] = most_pieces;
  }
  draw.tensor("self", sizes);
}

Meta unbind(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const std::int64_t axis = existing_axis(arguments.integer("dim"), self.rank());
  limit_list_length(self.sizes[axis]);
  return pieces_of(self, axis, Shape(self.sizes[axis], 1), true);
}

}  // namespace

std::vector<OpInfo> split_families() {
  return with_copies({
      view_family("split", draw_split, split),
      view_family("split_with_sizes", draw_split, split),
      view_family("unbind", draw_unbind, unbind),
  });
}

}  // namespace assay::opinfo
