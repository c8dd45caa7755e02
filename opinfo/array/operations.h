// Arrays that are made from others, element by element.
#pragma once

#include "assay/opinfo/array/array.h"
#include "assay/opinfo/call/validity.h"

namespace assay::opinfo {

/// The axis that `dim` names, counting from the end if it is negative. A 0-dim tensor has one.
std::int64_t axis_of(std::int64_t dim, std::int64_t rank);

/// The shape that both broadcast to.
Shape broadcast(const Shape& a, const Shape& b);

/// Throws Invalid unless the first shape broadcasts to the second.
void require_broadcast_to(const Shape& from, const Shape& to);

/// The array repeated to fill a shape that it broadcasts to.
Array expand(const Array& array, const Shape& sizes);

/// The elements at the row-major indices that a geometry's positions name.
Array select(const Array& array, const Geometry& indices);

/// The period of such a selection from an array that has this one. The geometry is coalesced.
std::int64_t period_of_selection(const Geometry& indices, std::int64_t period);

/// The array with `length` places along one axis, each of which has the slice that `origin` names,
/// or `background` for -1.
Array rearranged_along(const Array& array, std::int64_t axis, std::int64_t length,
                       std::function<std::int64_t(std::int64_t)> origin,
                       const Number& background = {});

/// After how many elements an array repeats that makes `length` of them from each `part`
/// consecutive elements of the source.
std::int64_t period_by_parts(const Array& source, std::int64_t part, std::int64_t length);

Array cast(const Array& array, Dtype dtype);

using UnaryFormula = std::function<Number(const Number&)>;
using BinaryFormula = std::function<Number(const Number&, const Number&)>;
using TernaryFormula = std::function<Number(const Number&, const Number&, const Number&)>;

// The operands are broadcast.
Array map(Dtype result, const Array& x, UnaryFormula formula);
Array map(Dtype result, const Array& x, const Array& y, BinaryFormula formula);
Array map(Dtype result, const Array& x, const Array& y, const Array& z, TernaryFormula formula);

}  // namespace assay::opinfo
