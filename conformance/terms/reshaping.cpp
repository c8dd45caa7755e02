#include "assay/conformance/terms/reshaping.h"

#include <algorithm>
#include <set>

#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Calls visit(role, value) for each integer argument and each member of a list of them.
template <class Visit>
void for_each_integer(Call& call, const Visit& visit) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    const Role role = role_of(*call.schema, parameter);
    if (auto* const ints = std::get_if<Shape>(&call.arguments[i])) {
      std::ranges::for_each(*ints, [&](std::int64_t& value) { visit(role, value); });
    } else if (auto* const scalar = std::get_if<Scalar>(&call.arguments[i]);
               scalar && parameter.type.base == BaseType::integer) {
      visit(role, std::get<std::int64_t>(*scalar));
    }
  }
}

Call resize_tensors(Call call, Dimension dimension, std::int64_t size, bool anywhere) {
  for (const auto& slot : call.tensors()) {
    Geometry& geometry = slot.spec->geometry;
    Shape sizes = geometry.sizes;
    for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
      if (sizes[axis] == dimension.size &&
          (anywhere || geometry.rank() - axis == dimension.from_end)) {
        sizes[axis] = size;
      }
    }
    if (sizes != geometry.sizes) {
      geometry = geometry.resized(sizes);
    }
    if (role_of(*call.schema, *slot.parameter) == Role::index) {
      limit_indices(slot.spec->fill, dimension.size, size);
    }
  }
  return call;
}

std::int64_t rank_of_operands(const Call& call) {
  std::int64_t rank = 0;
  for (const auto& slot : call.tensors()) {
    rank = std::max(rank, slot.parameter->is_out() ? 0 : slot.spec->geometry.rank());
  }
  return rank;
}

void erase_axis(Geometry& geometry, std::int64_t axis) {
  const bool plain = geometry.strides == contiguous_strides(geometry.sizes);
  geometry.sizes.erase(geometry.sizes.begin() + axis);
  geometry.strides.erase(geometry.strides.begin() + axis);
  geometry.strides = plain ? contiguous_strides(geometry.sizes) : geometry.strides;
}

/// Renumbers the dimensions that the call names, once `axis` of `rank` is gone.
void renumber_dimensions(Call& call, std::int64_t axis, std::int64_t rank) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    auto* const dims = std::get_if<Shape>(&call.arguments[i]);
    if (dims != nullptr && dims->size() > 1 &&
        role_of(*call.schema, call.schema->parameters[i]) == Role::axis) {
      const auto names_axis = [&](std::int64_t dim) { return dim == axis || dim == axis - rank; };
      dims->erase(std::remove_if(dims->begin(), dims->end(), names_axis), dims->end());
    }
  }
  for_each_integer(call, [&](Role role, std::int64_t& dim) {
    if (role == Role::axis) {
      dim += dim > axis ? -1 : dim < axis - rank ? 1 : 0;
    }
  });
}

/// For the shape of a factory: one dimension fewer, or one of them halved.
std::vector<Shape> smaller_sizes(const Shape& sizes) {
  std::vector<Shape> options;
  for (std::int64_t axis = 0; axis < std::ssize(sizes); ++axis) {
    if (sizes.size() > 1) {
      Shape& shorter = options.emplace_back(sizes);
      shorter.erase(shorter.begin() + axis);
    }
    if (sizes[axis] > 1) {
      options.emplace_back(sizes)[axis] /= 2;
    }
  }
  return options;
}

std::vector<Argument> simpler_scalars(const Scalar& scalar, const Parameter& parameter, Role role,
                                      std::int64_t rank) {
  if (parameter.type.base == BaseType::boolean) {
    return {Scalar(false)};
  }
  if (parameter.type.base != BaseType::integer) {
    return {Scalar(2L), Scalar(2.5), Scalar(-2L), Scalar(0L), Scalar(1L)};
  }
  const auto value = std::get<std::int64_t>(scalar);
  if (value == INT64_MAX) {
    // An id has no room for the numbers just below it.
    return {Scalar(0L), Scalar(1L), Scalar(1L << 32)};
  }
  if (value < 0) {
    return {Scalar(0L), Scalar(1L), Scalar(role == Role::axis ? value + rank : value / 2)};
  }
  // A length of 0 would make an empty case of one that was not.
  const std::int64_t least = role == Role::length ? std::min(value, 1L) : 0;
  return {Scalar(least), Scalar(std::min(value, least + 1)), Scalar(std::max(least, value / 2)),
          Scalar(std::max(least, value - 1))};
}

}  // namespace

std::size_t list_length(const Call& call) {
  // The first tensors need not be the first argument: _foreach_pow may start with a Scalar.
  const std::vector slots = call.tensors();
  return std::ranges::count_if(slots, [&](const auto& slot) {
    return slot.item >= 0 && slot.parameter == slots.front().parameter;
  });
}

Call without_members(Call call, std::size_t first, std::size_t count) {
  if (std::ranges::any_of(call.tensors(),
                          [](const auto& slot) { return slot.spec->shares.has_value(); })) {
    return call;
  }
  const auto erase = [&](auto* list) {
    if (list != nullptr && list->size() >= first + count) {
      list->erase(list->begin() + first, list->begin() + first + count);
    }
  };
  for (Argument& argument : call.arguments) {
    erase(std::get_if<std::vector<TensorSpec>>(&argument));
    erase(std::get_if<std::vector<Scalar>>(&argument));
  }
  return call;
}

std::vector<Dimension> dimensions_of(const Call& call) {
  std::set<Dimension> found;
  for (const auto& slot : call.tensors()) {
    const Shape& sizes = slot.spec->geometry.sizes;
    for (std::int64_t axis = 0; !slot.parameter->is_out() && axis < std::ssize(sizes); ++axis) {
      if (sizes[axis] > 1) {
        found.insert({sizes[axis], std::ssize(sizes) - axis});
      }
    }
  }
  return {found.rbegin(), found.rend()};
}

std::vector<Call> resized(const Call& call, Dimension dimension, std::int64_t size) {
  std::vector<Call> calls = {resize_tensors(call, dimension, size, false),
                             resize_tensors(call, dimension, size, true)};
  // An integer that was near the size, such as a length, may have to stay as near.
  Call& near = calls.emplace_back(calls.front());
  for_each_integer(near, [&](Role role, std::int64_t& value) {
    if (role != Role::axis && value > size && value <= dimension.size + 1) {
      value = std::max(value - dimension.size + size, 1L);
    }
  });
  // One that was a multiple of it, such as a merged size, may have to stay one.
  Call& scaled = calls.emplace_back(calls.front());
  bool done = dimension.size == 0;
  for_each_integer(scaled, [&](Role role, std::int64_t& value) {
    if (!done && role != Role::axis && value > 0 && value % dimension.size == 0) {
      value = value / dimension.size * size;
      done = true;
    }
  });
  return calls;
}

Call with_leading_axis(Call call, std::int64_t size) {
  const std::int64_t rank = rank_of_operands(call);
  for (const auto& slot : call.tensors()) {
    Geometry& geometry = slot.spec->geometry;
    if (geometry.rank() == rank && !slot.parameter->is_out()) {
      const std::int64_t stride = geometry.extent() - geometry.offset;
      geometry.strides.insert(geometry.strides.begin(), std::max(stride, 1L));
      geometry.sizes.insert(geometry.sizes.begin(), size);
    }
  }
  for_each_integer(
      call, [](Role role, std::int64_t& dim) { dim += role == Role::axis && dim >= 0 ? 1 : 0; });
  return call;
}

std::vector<Call> without_unit_axes(const Call& call) {
  const std::int64_t rank = rank_of_operands(call);
  std::vector<Call> calls;
  for (std::int64_t from_end = rank; rank > 1 && from_end > 0; --from_end) {
    Call smaller = call;
    bool removable = true;
    for (const auto& slot : smaller.tensors()) {
      Geometry& geometry = slot.spec->geometry;
      const std::int64_t axis = geometry.rank() - from_end;
      if (axis >= 0 && geometry.rank() > 1 && geometry.sizes[axis] == 1) {
        erase_axis(geometry, axis);
      } else if (axis >= 0 && geometry.rank() > 1 && !slot.parameter->is_out()) {
        removable = false;
      }
    }
    if (removable) {
      renumber_dimensions(smaller, rank - from_end, rank);
      calls.push_back(std::move(smaller));
    }
  }
  return calls;
}

std::vector<Call> with_ordinary_shapes(const Call& call) {
  const auto reshaped = [&](const auto& change) {
    Call changed = call;
    for (const auto& slot : changed.tensors()) {
      const Shape sizes = change(slot.spec->geometry.sizes);
      if (!slot.parameter->is_out() && sizes != slot.spec->geometry.sizes) {
        slot.spec->geometry = Geometry::contiguous(sizes);
      }
    }
    return changed;
  };
  Shape largest;
  for (const auto& slot : call.tensors()) {
    const Geometry& geometry = slot.spec->geometry;
    if (std::pair(geometry.count(), geometry.rank()) >
        std::pair(count_of(largest), std::ssize(largest))) {
      largest = geometry.sizes;
    }
  }
  return {reshaped([](Shape sizes) {
            std::ranges::replace(sizes, 0, 2);
            return sizes;
          }),
          reshaped([&](const Shape&) { return largest.empty() ? Shape{1} : largest; }),
          reshaped([](const Shape& sizes) { return sizes.empty() ? Shape{1} : sizes; })};
}

Call flattened(Call call) {
  for (const auto& slot : call.tensors()) {
    Geometry& geometry = slot.spec->geometry;
    if (geometry.rank() > 1 && geometry.is_contiguous()) {
      geometry = {{geometry.count()}, {1}, geometry.offset};
    }
  }
  return call;
}

std::vector<Argument> simpler_arguments(const Call& call, std::size_t index) {
  const Parameter& parameter = call.schema->parameters[index];
  const Role role = role_of(*call.schema, parameter);
  const Argument& argument = call.arguments[index];
  const std::vector slots = call.tensors();
  const std::int64_t rank = slots.empty() ? 0 : slots.front().spec->geometry.rank();
  std::vector<Argument> options;
  if (parameter.default_value || parameter.type.optional) {
    options.push_back(default_argument(parameter));
  }
  if (const auto* const scalar = std::get_if<Scalar>(&argument)) {
    std::ranges::move(simpler_scalars(*scalar, parameter, role, rank), std::back_inserter(options));
  } else if (const auto* const scalars = std::get_if<std::vector<Scalar>>(&argument)) {
    const Scalar plain = parameter.type.base == BaseType::boolean ? Scalar(true) : Scalar(2L);
    options.emplace_back(std::vector<Scalar>(scalars->size(), plain));
  } else if (const auto* const ints = std::get_if<Shape>(&argument); ints && role == Role::axis) {
    Shape forwards = *ints;
    std::ranges::for_each(forwards, [&](std::int64_t& dim) { dim += dim < 0 ? rank : 0; });
    for (const std::int64_t dim : forwards) {
      options.emplace_back(Shape{dim});
    }
    options.emplace_back(std::move(forwards));
  } else if (ints != nullptr && !slots.empty() && !slots.front().parameter->is_out()) {
    options.emplace_back(Shape{slots.front().spec->geometry.count()});
  } else if (ints != nullptr && role == Role::shape) {
    std::ranges::move(smaller_sizes(*ints), std::back_inserter(options));
  }
  // Only what comes before the present value is simpler than it.
  const std::string present = to_text(argument);
  options.erase(
      std::ranges::find(options, present, [](const Argument& option) { return to_text(option); }),
      options.end());
  return options;
}

}  // namespace assay::conformance
