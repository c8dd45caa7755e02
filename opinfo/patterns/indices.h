// The vocabulary of operators that take indices or masks: which elements those select, and how to
// draw them.
#pragma once

#include <functional>
#include <vector>

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

/// An array of places in a tensor.
struct Selection {
  Shape sizes;
  /// From a row-major index in this array to one in the tensor.
  std::function<std::int64_t(std::int64_t)> place;
};

/// The indices for one dimension. Negative ones count from its end.
struct Lookup {
  std::int64_t axis;
  Array index;
};

/// A 0-dim tensor is indexed as a vector of one element.
inline Shape at_least_a_vector(const Shape& sizes) { return sizes.empty() ? Shape{1} : sizes; }

/// As in `gather`: each place is the index's own, but for its coordinate along `dim`.
/// Throws Invalid for an index that does not fit or is out of range.
Selection select_elements(const Shape& sizes, std::int64_t dim, const Operand& index);

/// As in `index_select`, for a vector of indices that it checks in the same way.
Selection select_along(const Shape& sizes, std::int64_t dim, const Operand& index);

/// As in NumPy, for lookups in increasing dimensions, which the caller checks. Their indices
/// broadcast together, and the other dimensions are taken whole.
Selection select_slices(const Shape& sizes, const std::vector<Lookup>& lookups);

/// The shape that `select_slices` gives if the indices of these dimensions broadcast to `common`.
Shape sliced_sizes(const Shape& sizes, const Shape& axes, const Shape& common);

Array read(const Array& array, const Selection& selection);

/// For an operator that indexes `self` along `dim`: those of `line_dimensions`, and the number of
/// `lookups` along that axis.
void indexed_dimensions(Sites& sites);

/// A family that reads the elements of `self` which the parameter `indices` selects.
OpInfo reading_family(std::string_view family, void (*draw)(Draw&),
                      Selection (*select)(const Arguments&), std::string_view indices,
                      void (*dimensions)(Sites&) = indexed_dimensions);

bool is_index_dtype(Dtype dtype);

/// Whether all elements lie from `low` up to, but without, `end`.
bool is_within(const Array& index, std::int64_t low, std::int64_t end);

/// Throws Invalid for an index out of range. If no element is selected, nothing follows the index,
/// and PyTorch may or may not look at it.
void require_within(const Array& index, std::int64_t low, std::int64_t end, const Shape& selected);

std::int64_t count_nonzero(const Array& array);
/// The row-major indices of the nonzero elements.
Shape nonzero_places(const Array& array);

/// The coordinates of those elements, one vector for each dimension. A 0-dim array has one.
std::vector<Array> nonzero_coordinates(const Array& array);

/// int64 or int32, unless a flaw makes it no integer.
Dtype draw_index_dtype(Draw& draw);

/// Indices below `limit`: random, distinct along the dimension `from_end` (1 is the last), or all
/// the same. A flaw puts one just out of range.
Fill draw_index_values(Draw& draw, std::int64_t limit, std::int64_t from_end = 1,
                       bool may_be_negative = false);

/// How many indices point into a dimension of this size: as many, fewer, more or one.
std::int64_t draw_index_count(Draw& draw, std::int64_t limit);

/// Draws `dim` and `index` as `gather` takes them. Returns the index's shape.
Shape draw_element_index(Draw& draw, const Shape& sizes);

/// Draws `dim` and `index` as `index_select` takes them. Returns the selection's shape.
Shape draw_slice_index(Draw& draw, const Shape& sizes);

}  // namespace assay::opinfo
