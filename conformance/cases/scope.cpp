#include "assay/conformance/cases/scope.h"

#include <algorithm>

#include "assay/opinfo/samples/draw.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

bool takes_tensor(const Schema& schema) {
  return std::ranges::any_of(schema.parameters, [](const Parameter& parameter) {
    return parameter.type.base == BaseType::tensor;
  });
}

bool is_differentiable(const Schema& schema) {
  return schema.form != Form::out && !returns_number(schema) && takes_tensor(schema) &&
         std::ranges::count(opinfo_of(schema).without_gradient, schema.name) == 0;
}

bool shares_memory(const Call& call) {
  return std::ranges::any_of(call.tensors(),
                             [](const auto& slot) { return slot.spec->shares.has_value(); });
}

bool admits_gradient(const Call& call, const Expected& expected) {
  // What is open only until the backend has chosen will be known by then.
  const auto chosen = [](const Number& x) { return exactly(x.dtype, x.re, x.im); };
  const auto is_wild = [&](const Result& result) {
    return result.carries_gradient() &&
           !is_tame(expected.follow ? map(result.dtype, result, chosen) : Array(result));
  };
  if (differentiable_inputs(call).empty() || shares_memory(call) || expected.may_refuse ||
      std::ranges::none_of(expected.results, &Result::carries_gradient) ||
      std::ranges::any_of(expected.results, is_wild)) {
    return false;
  }
  if (!opinfo_of(*call.schema).addresses_storage) {
    return true;
  }
  // An in-place form runs on a clone, whose storage must then be the same.
  const Geometry& self = call.tensors().front().spec->geometry;
  return call.schema->form == Form::inplace ? self == Geometry::contiguous(self.sizes)
                                            : !self.may_overlap_itself();
}

bool admits_valid(const Case& item, const Expected& expected) {
  const auto any_result = [&](auto property) {
    return std::ranges::any_of(expected.results, property);
  };
  switch (item.check) {
    case Check::errors:
      return false;
    case Check::strides:
      return has_defined_strides(expected);
    case Check::zero_sign:
      return any_result([](const Result& result) { return is_floating(result.dtype); });
    case Check::overlap:
      return shares_memory(item.call);
    case Check::grad:
    case Check::gradgrad:
      return admits_gradient(item.call, expected);
    case Check::programs:
      // A program's model knows the shape of every tensor. It has no backward pass if a value is
      // open.
      return !shares_memory(item.call) && !expected.may_refuse &&
             is_floating(dtype_of(item.call)) && !expected.results.empty() &&
             !any_result(&Result::opaque) &&
             !any_result([](const Result& result) { return !result.updates.empty(); });
    default:
      return true;
  }
}

}  // namespace

bool applies(Check check, const Schema& schema) {
  const bool returns_new = schema.form == Form::functional || schema.form == Form::view;
  switch (check) {
    case Check::out:
      return schema.form == Form::out;
    case Check::inplace:
      return schema.form == Form::inplace;
    case Check::alias:
    case Check::layout:
    case Check::overlap:
      return takes_tensor(schema);
    case Check::strides:
      return returns_new && !returns_number(schema);
    case Check::zero_sign:
      return schema.form != Form::view;
    case Check::foreach:
      return schema.family.starts_with("_foreach_");
    case Check::grad:
    case Check::gradgrad:
    case Check::programs:
      return is_differentiable(schema);
    default:
      return true;
  }
}

bool has_gradient(const Schema& schema) {
  return is_differentiable(schema) &&
         std::ranges::any_of(
             std::array{Dtype::float32, Dtype::float16, Dtype::complex64}, [&](Dtype dtype) {
               const std::optional<Call> call = plain_call(schema, dtype);
               if (!call || differentiable_inputs(*call).empty()) {
                 return false;
               }
               const Memory memory(*call);
               return std::ranges::any_of(expect(*call, operands_of(memory)).results,
                                          &Result::carries_gradient);
             });
}

bool has_defined_strides(const Expected& expected) {
  return std::ranges::any_of(
      expected.results, [](const Result& result) { return result.strides && result.count() > 1; });
}

bool admits(const Case& item) {
  if (!applies(item.check, *item.call.schema)) {
    return false;
  }
  try {
    const Memory memory(item.call);
    return admits_valid(item, expect(item.call, operands_of(memory)));
  } catch (const Invalid&) {
    return item.check == Check::errors;
  } catch (const Unspecified&) {
    return false;
  }
}

bool is_advisory(const Case& item) {
  const std::vector slots = item.call.tensors();
  return !opinfo_of(*item.call.schema).pointwise &&
         std::ranges::any_of(slots, [&](const auto& slot) {
           const std::optional<int> owner = slot.spec->shares;
           return owner && (slot.parameter->type.written || slots[*owner].parameter->type.written);
         });
}

std::vector<int> differentiable_inputs(const Call& call) {
  const std::vector slots = call.tensors();
  std::vector<int> inputs;
  for (int i = 0; i < std::ssize(slots); ++i) {
    const Parameter& parameter = *slots[i].parameter;
    if (!is_exact(slots[i].spec->dtype) && is_data(*call.schema, parameter) &&
        std::ranges::count(opinfo_of(*call.schema).constants, parameter.name) == 0) {
      inputs.push_back(i);
    }
  }
  return inputs;
}

bool is_tame(const Array& array) {
  for (std::int64_t i = 0; i < array.count(); ++i) {
    const Number value = array.at(i);
    if (!(value.magnitude() < 8192) || value.is_open()) {
      return false;
    }
  }
  return true;
}

}  // namespace assay::conformance
