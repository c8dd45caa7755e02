#include "assay/opinfo/kernels/calls.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/kernels/solver.h"
#include "assay/platform/error.h"

namespace assay::opinfo {
namespace {

using ArgumentList = std::vector<const Argument*>;

ArgumentList list_of(const Arguments& arguments) {
  ArgumentList list;
  std::ranges::transform(arguments.bindings(), std::back_inserter(list),
                         &Arguments::Binding::argument);
  return list;
}

/// Where a call holds the size of a dimension.
struct Home {
  std::size_t parameter = 0;
  std::int64_t axis = 0;
};

/// The parameter of its name, or else the first axis that is just this dimension.
Home home_of(const KernelDescription& kernel, std::size_t dimension) {
  const std::string& name = kernel.dimensions[dimension].name;
  const auto named = std::ranges::find(kernel.parameters, name, &KernelParameter::name);
  if (named != kernel.parameters.end()) {
    return {static_cast<std::size_t>(named - kernel.parameters.begin())};
  }
  for (std::size_t i = 0; i < kernel.parameters.size(); ++i) {
    const std::span axes = kernel.parameters[i].axes();
    const auto axis = std::ranges::find_if(axes, [=](const Formula& f) { return f.is(dimension); });
    if (axis != axes.end() && !kernel.parameters[i].tensor->optional) {
      return {i, axis - axes.begin()};
    }
  }
  throw UserError("no parameter of {} holds the dimension {}", kernel.name, name);
}

std::pair<double, double> limits_at(const TensorForm& form, const Sizes& sizes) {
  if (form.whole_limits.empty()) {
    return {form.real_limits.front(), form.real_limits.back()};
  }
  return {form.whole_limits.front().at(sizes).value_or(0),
          form.whole_limits.back().at(sizes).value_or(0)};
}

bool is_within_limits(const TensorSpec& tensor, const TensorForm& form, const Sizes& sizes) {
  if (!form.has_limits()) {
    return tensor.fill.kind != Values::poison;
  }
  const Fill whole = fill_within_limits(form, sizes);
  if (tensor.fill.kind == whole.kind && tensor.fill.numbers == whole.numbers) {
    return true;
  }
  const auto is_within = [limits = limits_at(form, sizes)](const Scalar& number) {
    return to_number(number).re >= limits.first && to_number(number).re <= limits.second;
  };
  return tensor.fill.kind == Values::listed && !form.distinct &&
         std::ranges::all_of(tensor.fill.numbers, is_within);
}

/// Whether the argument is of the parameter's kind, whatever its sizes.
bool fits(const Argument& argument, const KernelParameter& parameter) {
  if (!parameter.tensor) {
    const auto* const word = std::get_if<std::string>(&argument);
    return word == nullptr || std::ranges::count(parameter.words, *word) > 0;
  }
  const auto* const tensor = std::get_if<TensorSpec>(&argument);
  if (tensor == nullptr) {
    return std::holds_alternative<std::monostate>(argument);
  }
  const bool needs_own_elements = parameter.tensor->is_written() || parameter.tensor->distinct;
  return tensor->geometry.rank() == std::ssize(parameter.axes()) && !tensor->shares &&
         !(needs_own_elements && tensor->geometry.may_overlap_itself());
}

/// The case's dtype, if each tensor has its own dtype, shape and values.
std::optional<Dtype> dtype_if_consistent(const KernelDescription& kernel,
                                         const ArgumentList& arguments, const Sizes& sizes) {
  std::optional<Dtype> dtype;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto* const tensor = std::get_if<TensorSpec>(arguments[i]);
    if (tensor == nullptr) {
      continue;
    }
    const TensorForm& form = kernel.parameters[i].tensor.value();
    dtype = dtype || form.dtype ? dtype : tensor->dtype;
    if (tensor->dtype != (form.dtype ? form.dtype : dtype) ||
        shape_at(form, sizes) != tensor->geometry.sizes ||
        !is_within_limits(*tensor, form, sizes)) {
      return std::nullopt;
    }
  }
  return std::ranges::count(kernel.dtypes, dtype) > 0 ? dtype : std::nullopt;
}

/// In words. Empty if the call keeps them all.
std::string broken_limit(const KernelDescription& kernel, const ArgumentList& arguments,
                         const Sizes& sizes) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (!kernel.dimensions[i].allows(sizes[i])) {
      return fmt::format("`dims` does not allow that size of {}", kernel.dimensions[i].name);
    }
  }
  for (const Relation& relation : kernel.relations) {
    if (!relation.formula.holds_at(sizes)) {
      return relation.text + " does not hold";
    }
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const auto* const tensor = std::get_if<TensorSpec>(arguments[i]);
    const KernelParameter& parameter = kernel.parameters[i];
    if (tensor != nullptr && !has_layout(tensor->geometry, parameter.tensor.value().layout)) {
      return fmt::format("{} does not have its declared layout", parameter.name);
    }
  }
  return "";
}

}  // namespace

std::optional<Shape> shape_at(const TensorForm& form, const Sizes& sizes) {
  Shape shape;
  for (const Formula& axis : form.axes) {
    shape.push_back(axis.at(sizes).value_or(-1));
    if (shape.back() < 0) {
      return std::nullopt;
    }
  }
  return shape;
}

Fill fill_within_limits(const TensorForm& form, const Sizes& sizes) {
  const auto [least, most] = limits_at(form, sizes);
  if (form.whole_limits.empty()) {
    return {Values::uniform, {least, most}};
  }
  const auto end = static_cast<std::int64_t>(std::max(least, most)) + 1;
  return form.distinct
             ? Fill{Values::distinct, {end, 1L}}
             : Fill{Values::range, {static_cast<std::int64_t>(least), end}, false, /*varied=*/true};
}

Fill fill_at_limit(const TensorForm& form, const Sizes& sizes) {
  return {Values::listed, {static_cast<std::int64_t>(limits_at(form, sizes).second)}};
}

bool has_layout(const Geometry& geometry, Contiguity layout) {
  if (layout == Contiguity::contiguous) {
    return geometry == Geometry::contiguous(geometry.sizes);
  }
  return layout == Contiguity::any || geometry.rank() == 0 || geometry.strides.back() == 1;
}

Sizes sizes_of(const KernelDescription& kernel, std::span<const Argument* const> arguments) {
  Sizes sizes;
  for (std::size_t dimension = 0; dimension < kernel.dimensions.size(); ++dimension) {
    const auto [parameter, axis] = home_of(kernel, dimension);
    const auto* const tensor = std::get_if<TensorSpec>(arguments[parameter]);
    sizes.push_back(tensor != nullptr
                        ? tensor->geometry.sizes[axis]
                        : std::get<std::int64_t>(std::get<Scalar>(*arguments[parameter])));
  }
  return sizes;
}

Meta kernel_meta(const KernelDescription& kernel, const Arguments& arguments) {
  const ArgumentList list = list_of(arguments);
  for (std::size_t i = 0; i < list.size(); ++i) {
    if (!fits(*list[i], kernel.parameters[i])) {
      return Meta::unspecified();
    }
  }
  const Sizes sizes = sizes_of(kernel, list);
  const auto is_absurd = [](std::int64_t size) { return size < 0 || size > SizeLimits::unlimited; };
  const auto rules_call_out = [&](const Relation& relation) {
    return relation.implied && !relation.formula.holds_at(sizes);
  };
  if (std::ranges::any_of(sizes, is_absurd) ||
      std::ranges::any_of(kernel.relations, rules_call_out)) {
    return Meta::unspecified();
  }
  const std::optional<Dtype> dtype = dtype_if_consistent(kernel, list, sizes);
  if (!dtype) {
    return Meta::unspecified();
  }
  if (kernel.cost_at(sizes) > most_kernel_cost) {
    return Meta::without_results(Validity::too_large, "2^31 elements in the reference's steps");
  }
  if (std::string broken = broken_limit(kernel, list, sizes); !broken.empty()) {
    return kernel.validates ? Meta::invalid(std::move(broken)) : Meta::unspecified();
  }
  const auto is_tensor = [](const Argument* each) {
    return std::holds_alternative<TensorSpec>(*each);
  };
  return Result{*dtype,
                std::get<TensorSpec>(**std::ranges::find_if(list, is_tensor)).geometry.sizes};
}

void kernel_dimensions(const KernelDescription& kernel, Sites& sites) {
  const Sizes sizes = sizes_of(kernel, list_of(sites.arguments()));
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const SizeLimits& limits = kernel.dimensions[i];
    const auto [parameter, axis] = home_of(kernel, i);
    // Among listed sizes, a step leads to the one before.
    const std::int64_t step = std::max(sizes[i] - limits.at_most(sizes[i] - 1), limits.step);
    sites.add(limits.name, kernel.parameters[parameter].name, axis);
    sites.follow(limits.name, kernel.parameters[parameter].name, axis, step, step);
  }
}

std::optional<Call> with_sizes(const KernelDescription& kernel, Call call, const Sizes& sizes) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    if (auto* const tensor = std::get_if<TensorSpec>(&call.arguments[i])) {
      const TensorForm& form = kernel.parameters[i].tensor.value();
      const std::optional<Shape> shape = shape_at(form, sizes);
      if (!shape) {
        return std::nullopt;
      }
      tensor->geometry = tensor->geometry.resized(*shape);
      if (!is_within_limits(*tensor, form, sizes)) {
        const bool is_one_index = tensor->fill.numbers.size() == 1 && !form.whole_limits.empty();
        tensor->fill = is_one_index ? fill_at_limit(form, sizes) : fill_within_limits(form, sizes);
      }
    }
  }
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    if (const auto parameter = call.schema->index_of(kernel.dimensions[i].name)) {
      call.arguments[*parameter] = Scalar(sizes[i]);
    }
  }
  return call;
}

std::optional<Call> resize_kernel_call(const KernelDescription& kernel, const Call& call,
                                       std::string_view dimension, std::int64_t size) {
  ArgumentList list;
  for (const Argument& argument : call.arguments) {
    list.push_back(&argument);
  }
  const auto limits = std::ranges::find(kernel.dimensions, dimension, &SizeLimits::name);
  const std::size_t place = limits - kernel.dimensions.begin();
  Sizes wanted = sizes_of(kernel, list);
  wanted[place] = size;
  const std::optional<Sizes> sizes =
      size > limits->most ? std::nullopt
                          : nearest_sizes(kernel, wanted, led_by(kernel, place), /*exact=*/true);
  return sizes ? with_sizes(kernel, call, *sizes) : std::nullopt;
}

}  // namespace assay::opinfo
