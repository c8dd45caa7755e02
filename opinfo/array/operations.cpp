#include "assay/opinfo/array/operations.h"

#include <algorithm>
#include <numeric>

namespace assay::opinfo {
namespace {

/// The operands have the result's shape.
template <class Formula, class... Arrays>
Array map_expanded(Dtype result, const Shape& sizes, Formula formula, Arrays... operands) {
  std::int64_t period = 1;
  ((period = common_period(period, operands.period())), ...);
  auto reader = [formula = std::move(formula), ... operands = std::move(operands)](
                    Run run, std::span<Number> block) {
    const auto fill = [&](auto&&... cursors) {
      for (Number& element : block) {
        element = formula(cursors.next()...);
      }
    };
    fill(Cursor(operands, run, std::ssize(block))...);
  };
  return {result, sizes, std::move(reader), period};
}

}  // namespace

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

void require_broadcast_to(const Shape& from, const Shape& to) {
  require(from == to || broadcast(from, to) == to, "the shape does not broadcast to the target's");
}

Array expand(const Array& array, const Shape& sizes) {
  if (array.sizes == sizes) {
    return array;
  }
  if (array.count() == 1) {
    const auto reader = [array](Run, std::span<Number> block) { array.read({0, 0}, block); };
    return {array.dtype, sizes, reader, 1};
  }
  Geometry indices{sizes, contiguous_strides(array.sizes)};
  for (std::int64_t axis = 0; axis < array.rank(); ++axis) {
    indices.strides[axis] *= array.sizes[axis] == 1 ? 0 : 1;
  }
  indices.strides.insert(indices.strides.begin(), sizes.size() - array.sizes.size(), 0);
  return select(array, indices);
}

std::int64_t period_of_selection(const Geometry& indices, std::int64_t period) {
  const std::int64_t slices = indices.sizes.front();
  const std::int64_t count = indices.count();
  if (count == 0 || period == 1) {
    return std::min(count, period);
  }
  // Once the outermost dimension has moved on by whole periods, all that lies inside it repeats.
  return std::min(period / std::gcd(period, indices.strides.front()), slices) * (count / slices);
}

Array select(const Array& array, const Geometry& indices) {
  if (indices.offset == 0 && indices.is_contiguous() && indices.count() == array.count()) {
    return array.reshaped(indices.sizes);
  }
  Geometry runs = indices.coalesced();
  const std::int64_t period = period_of_selection(runs, array.period());
  auto reader = [array, runs = std::move(runs)](Run run, std::span<Number> block) {
    const std::int64_t length = runs.sizes.back();
    for (std::size_t k = 0; k < block.size();) {
      const std::span part = run.until(k, length - run[k] % length, block);
      array.read({runs.position(run[k]), run.step * runs.strides.back()}, part);
      k += part.size();
    }
  };
  return {array.dtype, indices.sizes, std::move(reader), period};
}

Array rearranged_along(const Array& array, std::int64_t axis, std::int64_t length,
                       std::function<std::int64_t(std::int64_t)> origin, const Number& background) {
  Shape sizes = array.sizes;
  const std::int64_t size = std::exchange(sizes[axis], length);
  const std::int64_t inner = count_of(std::span(sizes).subspan(axis + 1));
  auto reader = [=, origin = std::move(origin)](Run run, std::span<Number> block) {
    for (std::size_t k = 0; k < block.size();) {
      const std::int64_t slice = run[k] / inner;
      const std::int64_t from = origin(slice % length);
      const std::int64_t first = (slice / length * size + from) * inner + run[k] % inner;
      const std::span part = run.until(k, inner - run[k] % inner, block);
      if (from < 0) {
        std::ranges::fill(part, background);
      } else {
        array.read({first, run.step}, part);
      }
      k += part.size();
    }
  };
  return {array.dtype, std::move(sizes), std::move(reader),
          period_by_parts(array, size * inner, length * inner)};
}

std::int64_t period_by_parts(const Array& source, std::int64_t part, std::int64_t length) {
  return source.count() == 0 ? 0 : source.period() / std::gcd(source.period(), part) * length;
}

Array cast(const Array& array, Dtype dtype) {
  if (array.dtype == dtype) {
    return array;
  }
  return map_expanded(
      dtype, array.sizes, [dtype](const Number& x) { return cast(x, dtype); }, array);
}

Array map(Dtype result, const Array& x, UnaryFormula formula) {
  return map_expanded(result, x.sizes, std::move(formula), x);
}

Array map(Dtype result, const Array& x, const Array& y, BinaryFormula formula) {
  const Shape sizes = broadcast(x.sizes, y.sizes);
  return map_expanded(result, sizes, std::move(formula), expand(x, sizes), expand(y, sizes));
}

Array map(Dtype result, const Array& x, const Array& y, const Array& z, TernaryFormula formula) {
  const Shape sizes = broadcast(x.sizes, broadcast(y.sizes, z.sizes));
  return map_expanded(result, sizes, std::move(formula), expand(x, sizes), expand(y, sizes),
                      expand(z, sizes));
}

}  // namespace assay::opinfo
