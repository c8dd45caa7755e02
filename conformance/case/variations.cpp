#include "assay/conformance/case/variations.h"

#include <algorithm>

#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/opinfo/samples/layouts.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Other values for a number. The last compares equal to it, or is as close as can be.
std::vector<Scalar> other_scalars(const Scalar& scalar, BaseType type) {
  if (const auto* const flag = std::get_if<bool>(&scalar)) {
    return {!*flag};
  }
  if (const auto* const integer = std::get_if<std::int64_t>(&scalar)) {
    std::vector<Scalar> others = {wrap_to(Dtype::int32, *integer) + 1,
                                  wrap_to(Dtype::int32, *integer) - 1};
    if (type != BaseType::integer) {
      others.emplace_back(static_cast<double>(*integer));
    }
    return others;
  }
  const double real = to_number(scalar).re;
  return {real + 1, -real, real + 0.25};
}

std::vector<Argument> alternatives(const Argument& argument, const Parameter& parameter,
                                   const OpInfo& info) {
  std::vector<Argument> others;
  if (const auto* const scalar = std::get_if<Scalar>(&argument)) {
    for (const Scalar& other : other_scalars(*scalar, parameter.type.base)) {
      others.emplace_back(other);
    }
  } else if (const auto* const scalars = std::get_if<std::vector<Scalar>>(&argument);
             scalars && !scalars->empty()) {
    std::vector<Scalar> changed = *scalars;
    changed.back() = other_scalars(changed.back(), parameter.type.base).front();
    others.emplace_back(std::move(changed));
  } else if (const auto* const ints = std::get_if<Shape>(&argument); ints && !ints->empty()) {
    others.emplace_back(Shape(ints->rbegin(), ints->rend()));
    others.emplace_back(Shape{ints->front() == 0 ? 1 : 0});
  } else if (parameter.type.base == BaseType::string) {
    for (const std::string_view word : info.words) {
      others.emplace_back(std::string(word));
    }
  } else if (parameter.type.base == BaseType::dtype) {
    others = {Dtype::float64, Dtype::float16, Dtype::int32};
  } else if (parameter.type.base == BaseType::memory_format) {
    others = {Token{ASSAY_TAG_MEMORY_FORMAT, ASSAY_FORMAT_CONTIGUOUS},
              Token{ASSAY_TAG_MEMORY_FORMAT, ASSAY_FORMAT_CHANNELS_LAST}};
  }
  if (parameter.type.optional && !std::holds_alternative<std::monostate>(argument)) {
    others.emplace_back();
  }
  return others;
}

std::vector<Call> neighbours(const Call& call) {
  std::vector<Call> calls;
  const auto add = [&](Call changed) { calls.push_back(refit_outs(std::move(changed), call)); };
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    for (Argument& other :
         alternatives(call.arguments[i], call.schema->parameters[i], opinfo_of(*call.schema))) {
      Call changed = call;
      changed.arguments[i] = std::move(other);
      add(std::move(changed));
    }
  }
  // Among them, dtypes of the same size and of the same category.
  const Dtype dtype = dtype_of(call);
  for (const Dtype other :
       {Dtype::float32, Dtype::float64, Dtype::int32, Dtype::int64, Dtype::bfloat16}) {
    if (other != dtype &&
        (element_size(other) == element_size(dtype) || is_exact(other) == is_exact(dtype))) {
      add(with_dtype(call, dtype, other));
    }
  }
  for (std::size_t i = 0; i < std::min(call.tensors().size(), 3UL); ++i) {
    for (const Layout layout : {Layout::transposed, Layout::stepped, Layout::shifted}) {
      Call changed = call;
      Geometry& geometry = changed.tensors()[i].spec->geometry;
      if (suits(layout, geometry.sizes, true)) {
        geometry = lay_out(layout, geometry.sizes, call.seed);
        add(std::move(changed));
      }
    }
  }
  calls.push_back(call);
  ++calls.back().seed;
  return calls;
}

}  // namespace

std::vector<Result> results_of(const Call& call) { return functional_meta(call).results; }

std::set<Dtype> dtypes_used(const Call& call) {
  std::set<Dtype> dtypes;
  for (const auto& slot : call.tensors()) {
    if (is_data(*call.schema, *slot.parameter)) {
      dtypes.insert(slot.spec->dtype);
    }
  }
  for (const Result& result : results_of(call)) {
    dtypes.insert(result.dtype);
  }
  return dtypes;
}

Call with_dtype(Call call, Dtype from, Dtype to) {
  for (const auto& slot : call.tensors()) {
    if (slot.spec->dtype == from && is_data(*call.schema, *slot.parameter)) {
      slot.spec->dtype = to;
    }
  }
  for (Argument& argument : call.arguments) {
    if (auto* const dtype = std::get_if<Dtype>(&argument); dtype && *dtype == from) {
      *dtype = to;
    }
  }
  return call;
}

Call refit_outs(Call call, const Call& original) {
  if (call.schema->form != Form::out) {
    return call;
  }
  const std::vector<Result> results = results_of(call);
  const std::vector<Result> old_results = results_of(original);
  const std::vector old_slots = original.tensors();
  const auto old_out =
      std::ranges::find_if(old_slots, [](const auto& slot) { return slot.parameter->is_out(); });
  const bool known = !old_results.empty() && old_out != old_slots.end();
  const bool keep_dtype = known && old_out->spec->dtype != old_results.front().dtype;
  auto result = results.begin();
  for (const auto& slot : call.tensors()) {
    if (!slot.parameter->is_out() || result == results.end()) {
      continue;
    }
    Geometry& geometry = slot.spec->geometry;
    if (geometry.sizes != result->sizes && geometry.sizes != Shape{0}) {
      geometry = geometry.rank() == result->rank() ? geometry.resized(result->sizes)
                                                   : Geometry::contiguous(result->sizes);
    }
    slot.spec->dtype = keep_dtype || slot.spec->shares ? slot.spec->dtype : result->dtype;
    ++result;
  }
  return call;
}

std::vector<Call> repeat_sequence(const Call& call) {
  std::vector<Call> sequence = {call};
  for (Call& other : neighbours(call)) {
    if (meta_of(other).is_valid()) {
      sequence.push_back(std::move(other));
      sequence.push_back(call);
    }
  }
  return sequence;
}

}  // namespace assay::conformance
