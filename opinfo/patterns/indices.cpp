#include "assay/opinfo/patterns/indices.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "assay/opinfo/array/memo.h"
#include "assay/opinfo/array/sequence.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

/// Indices take 8 bytes each, so a huge dimension gets no more than this.
constexpr std::int64_t most_indices = 1 << 17;

/// Of one number for each dimension, replaces those of `axes` by `inserted`: in their place if they
/// are neighbours, and otherwise in front.
Shape spliced(Shape numbers, const Shape& axes, const Shape& inserted) {
  std::for_each(axes.rbegin(), axes.rend(),
                [&](std::int64_t axis) { numbers.erase(numbers.begin() + axis); });
  const bool neighbours = axes.back() - axes.front() + 1 == std::ssize(axes);
  numbers.insert(numbers.begin() + (neighbours ? axes.front() : 0), inserted.begin(),
                 inserted.end());
  return numbers;
}

}  // namespace

Selection select_elements(const Shape& sizes, std::int64_t dim, const Operand& index) {
  const std::int64_t axis = axis_of(dim, std::ssize(sizes));
  const Shape whole = at_least_a_vector(sizes);
  Geometry others{at_least_a_vector(index.sizes), contiguous_strides(whole)};
  bool fitting = others.sizes.size() == whole.size();
  for (std::int64_t i = 0; fitting && i < others.rank(); ++i) {
    fitting = i == axis || others.sizes[i] <= whole[i];
  }
  // PyTorch looks no further at an index without elements.
  specified_if(index.count() > 0 || (fitting && is_index_dtype(index.dtype)));
  require(is_index_dtype(index.dtype), "index is neither int64 nor int32");
  require(fitting, "index has another rank than self, or is larger");
  require(is_within(index, 0, whole[axis]), "an index is out of range");

  const std::int64_t step = std::exchange(others.strides[axis], 0);
  return {index.sizes, [others, step, chosen = Array(index)](std::int64_t i) {
            return others.position(i) + chosen[i].integer() * step;
          }};
}

Selection select_along(const Shape& sizes, std::int64_t dim, const Operand& index) {
  const std::int64_t axis = axis_of(dim, std::ssize(sizes));
  require(is_index_dtype(index.dtype), "index is neither int64 nor int32");
  require(index.rank() <= 1, "index is not a vector");
  require(!sizes.empty() || index.count() == 1, "a 0-dim tensor takes one index");
  const Shape whole = at_least_a_vector(sizes);
  const Array vector = index.reshaped(sizes.empty() ? Shape{} : Shape{index.count()});
  Selection selection = select_slices(whole, {{axis, vector}});
  require_within(index, 0, whole[axis], selection.sizes);
  return selection;
}

Shape sliced_sizes(const Shape& sizes, const Shape& axes, const Shape& common) {
  return spliced(sizes, axes, common);
}

Selection select_slices(const Shape& sizes, const std::vector<Lookup>& lookups) {
  Shape axes;
  Shape common;
  for (const Lookup& lookup : lookups) {
    axes.push_back(lookup.axis);
    common = broadcast(common, lookup.index.sizes);
  }
  std::vector<Lookup> expanded = lookups;
  for (Lookup& lookup : expanded) {
    lookup.index = expand(lookup.index, common);
  }
  const Shape strides = contiguous_strides(sizes);
  const Shape selected = spliced(sizes, axes, common);
  const Geometry in_tensor{selected, spliced(strides, axes, Shape(common.size(), 0))};
  const Geometry in_indices{selected,
                            spliced(Shape(sizes.size(), 0), axes, contiguous_strides(common))};
  return {selected,
          [=, starts = in_tensor.coalesced(), entries = in_indices.coalesced()](std::int64_t i) {
            std::int64_t place = starts.position(i);
            const std::int64_t entry = entries.position(i);
            for (const auto& [axis, index] : expanded) {
              const std::int64_t chosen = index[entry].integer();
              place += (chosen < 0 ? chosen + sizes[axis] : chosen) * strides[axis];
            }
            return place;
          }};
}

Array read(const Array& array, const Selection& selection) {
  return generate(array.dtype, selection.sizes,
                  [array, place = selection.place](std::int64_t i) { return array[place(i)]; });
}

void indexed_dimensions(Sites& sites) {
  const Arguments& arguments = sites.arguments();
  line_dimensions(sites);
  const std::int64_t rank = arguments.tensor("self").rank();
  const std::int64_t axis = line_axis(arguments, rank);
  // The index is a vector, or has a place for each element and may be smaller than the others.
  const bool is_vector = arguments.tensor("index").rank() != rank;
  sites.add("lookups", "index", is_vector ? 0 : axis);
  const auto follow_neighbours = [&](std::string_view parameter) {
    if (axis > 0) {
      sites.follow("outer", parameter, axis - 1, 1);
    }
    sites.follow("inner", parameter, axis + 1, 1);
  };
  for (const std::string_view parameter : {"src", "source"}) {
    sites.follow("lookups", parameter, axis, 1);
    follow_neighbours(parameter);
  }
  if (!is_vector) {
    follow_neighbours("index");
  }
  // Rows of hidden states, a token's logit, and the experts of a token.
  sites.models = {{"outer=1 N=256 lookups=64 inner=64", "outer=1 N=32 lookups=16 inner=768",
                   "outer=16 N=1000 lookups=1 inner=2", "outer=128 N=64 lookups=8 inner=2"}};
}

OpInfo reading_family(std::string_view family, void (*draw)(Draw&),
                      Selection (*select)(const Arguments&), std::string_view indices,
                      void (*dimensions)(Sites&)) {
  return {
      .family = family,
      .draw = draw,
      .meta =
          [select](const Arguments& arguments) {
            return Result{arguments.tensor("self").dtype, select(arguments).sizes};
          },
      .eval = [select](const Arguments& arguments,
                       const Meta&) { return read(arguments.tensor("self"), select(arguments)); },
      .dimensions = dimensions,
      .roles = {index_into("N", indices)},
      .gathers = true,
  };
}

bool is_index_dtype(Dtype dtype) { return dtype == Dtype::int64 || dtype == Dtype::int32; }

bool is_within(const Array& index, std::int64_t low, std::int64_t end) {
  return !any_element(index, [=](const Number& x) { return x.re < low || x.re >= end; });
}

void require_within(const Array& index, std::int64_t low, std::int64_t end, const Shape& selected) {
  if (!is_within(index, low, end)) {
    specified_if(count_of(selected) > 0);
    throw Invalid("an index is out of range");
  }
}

std::int64_t count_nonzero(const Array& array) {
  std::int64_t count = 0;
  Sequence(array).for_each_distinct([&](const Number& x, Occurrences at) {
    specified_if(x.radius == 0 || x.magnitude() > x.radius);
    count += x.is_zero() ? 0 : at.count;
  });
  return count;
}

Shape nonzero_places(const Array& array) {
  Shape places;
  Cursor cursor(array);
  for (std::int64_t i = 0, count = array.count(); i < count; ++i) {
    if (!cursor.next().is_zero()) {
      places.push_back(i);
    }
  }
  return places;
}

std::vector<Array> nonzero_coordinates(const Array& array) {
  const std::int64_t count = count_nonzero(array);
  // The shapes are known without them.
  const auto places = memoized([array](std::int64_t) { return nonzero_places(array); });
  const Shape sizes = at_least_a_vector(array.sizes);
  const Shape strides = contiguous_strides(sizes);
  std::vector<Array> coordinates;
  coordinates.reserve(sizes.size());
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    const auto element = [places, stride = strides[axis], size = sizes[axis]](std::int64_t i) {
      return exactly(Dtype::int64, places(0)[i] / stride % size);
    };
    coordinates.push_back(generate(Dtype::int64, {count}, element));
  }
  return coordinates;
}

Dtype draw_index_dtype(Draw& draw) {
  if (draw.flaw("index is not an integer")) {
    return Dtype::float32;
  }
  return draw.maybe("int32 index") ? Dtype::int32 : Dtype::int64;
}

Fill draw_index_values(Draw& draw, std::int64_t limit, std::int64_t from_end,
                       bool may_be_negative) {
  enum Kind : std::uint8_t { distinct, random, all_equal, negative };
  if (draw.flaw("index equal to size")) {
    return {Values::lone, {0L, limit}};
  }
  if (draw.flaw("index too low")) {
    return {Values::lone, {0L, may_be_negative ? -limit - 1 : -1}};
  }
  const std::int64_t end = std::max<std::int64_t>(limit, 1);
  switch (draw.choose("index values", may_be_negative ? 4 : 3)) {
    case distinct:
      return {Values::distinct, {end, from_end}};
    case all_equal:
      return {Values::listed, {end - 1}};
    case negative:
      return {Values::range, {-end, end}};
    default:
      return {Values::range, {0L, end}};
  }
}

std::int64_t draw_index_count(Draw& draw, std::int64_t limit) {
  if (limit == 0) {
    return draw.plan().flawed ? 1 : 0;
  }
  const std::int64_t usual = std::min(limit, most_indices);
  const std::int64_t fewer = usual > 1000 ? usual / 16 : usual - (usual + 3) / 4;
  return draw.pick("index count", {usual, fewer, usual + draw.random().between(1, 5), 1L});
}

Shape draw_element_index(Draw& draw, const Shape& sizes) {
  const bool whole_rows = sizes.size() > 1 && draw.idiom("one index for each row") > 0;
  const std::int64_t axis = whole_rows ? std::ssize(sizes) - 2 : draw.axis("dim", sizes);
  if (whole_rows) {
    draw.set_int("dim", axis);
  }
  const std::int64_t limit = at_least_a_vector(sizes)[axis];
  Shape index_sizes = sizes;
  if (sizes.size() > 1 && draw.maybe("narrower index")) {
    for (std::int64_t& size : index_sizes) {
      size -= size > 1 ? draw.random().below(2) : 0;
    }
  }
  if (!sizes.empty()) {
    index_sizes[axis] = draw_index_count(draw, limit);
  }
  if (sizes.size() > 1 && draw.flaw("index larger than self")) {
    index_sizes[(axis + 1) % sizes.size()] = sizes[(axis + 1) % sizes.size()] + 1;
  } else if (draw.flaw("ranks differ")) {
    index_sizes.resize(std::max<std::size_t>(sizes.size(), 1) + 1, 1);
  }
  const Dtype dtype = draw_index_dtype(draw);
  const std::int64_t from_end = std::max<std::int64_t>(std::ssize(sizes) - axis, 1);
  draw.auxiliary("index", index_sizes, dtype, draw_index_values(draw, limit, from_end));
  if (whole_rows) {
    draw.expand_along("index", -1);
  }
  return index_sizes;
}

Shape draw_slice_index(Draw& draw, const Shape& sizes) {
  const std::int64_t axis = draw.axis("dim", sizes);
  const std::int64_t limit = at_least_a_vector(sizes)[axis];
  const std::int64_t count = sizes.empty() ? 1 : draw_index_count(draw, limit);
  const Shape index_sizes = draw.flaw("index is a matrix")            ? Shape{count, 1}
                            : count == 1 && draw.maybe("0-dim index") ? Shape{}
                                                                      : Shape{count};
  const Dtype dtype = draw_index_dtype(draw);
  draw.auxiliary("index", index_sizes, dtype, draw_index_values(draw, limit));
  return sizes.empty() ? sizes : sliced_sizes(sizes, {axis}, {count});
}

}  // namespace assay::opinfo
