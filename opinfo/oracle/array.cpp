#include "assay/opinfo/oracle/array.h"

#include <algorithm>
#include <numeric>

namespace assay::opinfo {

std::int64_t axis_of(std::int64_t dim, std::int64_t rank) {
  rank = std::max<std::int64_t>(rank, 1);
  require(dim >= -rank && dim < rank, "the dimension is out of range");
  return dim < 0 ? dim + rank : dim;
}

Shape broadcast(const Shape& a, const Shape& b) {
  Shape result = a.size() < b.size() ? b : a;
  const Shape& shorter = a.size() < b.size() ? a : b;
  auto size = result.end() - std::ssize(shorter);
  for (const std::int64_t other : shorter) {
    require(*size == other || *size == 1 || other == 1, "the shapes do not broadcast");
    *size = *size == 1 ? other : *size;
    ++size;
  }
  return result;
}

Array expand(const Array& array, const Shape& sizes) {
  if (array.sizes == sizes) {
    return array;
  }
  require(broadcast(array.sizes, sizes) == sizes, "the shape does not broadcast to the target's");
  if (array.count() == 1) {
    return {array.dtype, sizes, [at = array.at](std::int64_t) { return at(0); }, 1};
  }
  Geometry indices{sizes, contiguous_strides(array.sizes)};
  for (std::int64_t axis = 0; axis < array.rank(); ++axis) {
    indices.strides[axis] *= array.sizes[axis] == 1 ? 0 : 1;
  }
  indices.strides.insert(indices.strides.begin(), sizes.size() - array.sizes.size(), 0);
  return select(array, indices);
}

Array select(const Array& array, const Geometry& indices) {
  if (indices.is_contiguous()) {
    return {array.dtype, indices.sizes,
            [at = array.at, first = indices.offset](std::int64_t i) { return at(first + i); },
            array.period};
  }
  return {array.dtype, indices.sizes,
          [at = array.at, indices](std::int64_t i) { return at(indices.position(i)); }};
}

Array cast(const Array& array, Dtype dtype) {
  if (array.dtype == dtype) {
    return array;
  }
  return {dtype, array.sizes, [at = array.at, dtype](std::int64_t i) { return cast(at(i), dtype); },
          array.period};
}

Array map(Dtype result, const Array& x, std::function<Number(const Number&)> formula) {
  return {result, x.sizes,
          [at = x.at, formula = std::move(formula)](std::int64_t i) { return formula(at(i)); },
          x.period};
}

Array map(Dtype result, const Array& x, const Array& y,
          std::function<Number(const Number&, const Number&)> formula) {
  const Shape sizes = broadcast(x.sizes, y.sizes);
  Array a = expand(x, sizes);
  Array b = expand(y, sizes);
  const std::int64_t period = std::lcm(a.period, b.period);
  return {result, sizes,
          [a = std::move(a.at), b = std::move(b.at), formula = std::move(formula)](std::int64_t i) {
            return formula(a(i), b(i));
          },
          period};
}

}  // namespace assay::opinfo
