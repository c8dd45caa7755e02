#include "assay/conformance/trace/filling.h"

#include <algorithm>
#include <set>

#include "assay/conformance/case/cost.h"
#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::conformance::trace {
namespace {

using namespace opinfo;

/// Enough elements of a result to meet each value of an ordinary fill.
constexpr std::int64_t probed_elements = 128;

/// The tensors that are read, and that no rule fills: those of data, or else the others.
std::vector<Slot<TensorSpec>> free_tensors(Call& call, bool of_data) {
  std::vector slots = call.tensors();
  std::erase_if(slots, [&](const auto& slot) {
    return slot.parameter->is_out() || is_data(*call.schema, *slot.parameter) != of_data ||
           opinfo_of(*call.schema).role_of(*slot.parameter).rule != nullptr;
  });
  return slots;
}

/// Gives each tensor of data the values that the family draws for its parameter. Without `wholly`,
/// only their freedom from zeros.
void follow_family(Call& call, bool wholly) {
  const Dtype dtype = dtype_of(call);
  const Plan plan{.dtypes = {dtype}, .gradients = is_floating(dtype)};
  Random random(call.seed);
  std::optional<Call> drawn =
      Draw(*call.schema, opinfo_of(*call.schema), plan, nullptr, random).finish();
  const std::vector models = drawn ? drawn->tensors() : std::vector<Slot<TensorSpec>>();
  for (const auto& slot : free_tensors(call, true)) {
    const auto model = std::ranges::find(models, slot.parameter, &Slot<TensorSpec>::parameter);
    if (model == models.end()) {
      continue;
    }
    const Fill& fill = model->spec->fill;
    slot.spec->fill.nonzero = fill.nonzero;
    if (wholly && is_floating(slot.spec->dtype) && is_floating(model->spec->dtype) &&
        fill.kind != Values::distinct && fill.kind != Values::lone) {
      slot.spec->fill = fill;
    }
  }
}

bool is_valid(const Call& call) { return Rehearsal(call).meta().is_valid(); }

/// True if the call is valid, and the first elements of its result are definite, finite numbers.
bool is_in_domain(const Call& call) {
  if (!is_valid(call)) {
    return false;
  }
  Rehearsal rehearsal(call);
  return std::ranges::all_of(rehearsal.eval().results, [](const Array& result) {
    for (std::int64_t i = 0; i < std::min(result.count(), probed_elements); ++i) {
      if (const Number value = result[i]; !value.is_finite() || value.is_open()) {
        return false;
      }
    }
    return true;
  });
}

/// An index is bounded by a size of one of the call's tensors, or by one of its integers.
std::set<std::int64_t, std::greater<>> possible_limits(const Call& call) {
  std::set<std::int64_t, std::greater<>> found;
  for (const auto& slot : call.tensors()) {
    found.insert(slot.spec->geometry.sizes.begin(), slot.spec->geometry.sizes.end());
  }
  for (const Argument& argument : call.arguments) {
    if (const auto* const integer = std::get_if<std::int64_t>(std::get_if<Scalar>(&argument))) {
      found.insert(*integer);
    }
  }
  std::erase_if(found, [](std::int64_t limit) { return limit < 2 || limit > 1L << 36; });
  return found;
}

/// A mask may have to select as many elements as another tensor has.
void fit_masks(Call& call) {
  for (const auto& slot : free_tensors(call, false)) {
    const std::int64_t count = slot.spec->geometry.count();
    if (slot.spec->dtype != Dtype::boolean || count > most_listed_integers || is_valid(call)) {
      continue;
    }
    for (const std::int64_t trues : possible_limits(call)) {
      if (trues <= count && !is_valid(call)) {
        slot.spec->fill = listed_integers(
            count, [&](std::int64_t i) { return (i + 1) * trues / count - i * trues / count; });
      }
    }
  }
}

void fill_indices(Call& call) {
  std::vector indices = free_tensors(call, false);
  std::erase_if(indices,
                [](const auto& slot) { return category(slot.spec->dtype) != Category::integer; });
  for (const auto& slot : indices) {
    slot.spec->fill = {Values::listed, {0L}};
  }
  fit_masks(call);
  for (const auto& slot : indices) {
    Fill& fill = slot.spec->fill;
    for (const std::int64_t limit : possible_limits(call)) {
      if (static_cast<double>(limit - 1) > format_of(slot.spec->dtype).max) {
        continue;
      }
      // A few random indices may all be in range although the last possible one is not.
      fill = {Values::listed, {limit - 1}};
      if (is_valid(call)) {
        fill = {Values::range, {0L, limit}};
        if (is_valid(call)) {
          break;
        }
      }
      fill = {Values::listed, {0L}};
    }
  }
}

Call with_kind(Call call, Values kind) {
  for (const auto& slot : free_tensors(call, true)) {
    slot.spec->fill = {kind, {}, slot.spec->fill.nonzero};
  }
  return call;
}

}  // namespace

Call with_suitable_values(Call call) {
  apply_fill_rules(opinfo_of(*call.schema), call);
  // A pointwise family draws for gradients mostly on its kinks, which would hide much.
  const bool pointwise = opinfo_of(*call.schema).pointwise;
  follow_family(call, !pointwise);
  fill_indices(call);
  if (pointwise ? is_in_domain(call) : is_valid(call)) {
    return call;
  }
  for (const Call& other : {with_kind(call, Values::positive), with_smooth_values(call)}) {
    if (pointwise ? is_in_domain(other) : is_valid(other)) {
      return other;
    }
  }
  // Either a scalar makes the results infinite whatever the values, or the call is not valid.
  return call;
}

Call with_smooth_values(Call call) {
  follow_family(call, true);
  return call;
}

std::optional<Call> with_whole_values(Call call) {
  bool changed = false;
  for (const auto& slot : free_tensors(call, true)) {
    if (slot.spec->fill.kind == Values::normal && !is_exact(slot.spec->dtype)) {
      slot.spec->fill.kind = Values::small;
      changed = true;
    }
  }
  return changed ? std::optional(std::move(call)) : std::nullopt;
}

}  // namespace assay::conformance::trace
