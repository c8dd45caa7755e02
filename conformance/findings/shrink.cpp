#include "assay/conformance/findings/shrink.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "assay/conformance/case/cost.h"
#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/model/gradient.h"
#include "assay/conformance/terms/fitting.h"
#include "assay/conformance/terms/reshaping.h"
#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/samples/layouts.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr int max_probes = 3000;
/// In all probes together. That is only about sixteen of a case past 2^31, which each take seconds.
constexpr double max_probed_elements = 0x1p35;
constexpr std::int64_t max_isolated = 1024;
constexpr std::int64_t max_listed = 16;
constexpr std::uint32_t seeds_for_cotangents = 100;

bool holds_data(const Call& call, const Slot<const TensorSpec>& slot) {
  return is_data(*call.schema, *slot.parameter) && slot.spec->fill.kind != Values::poison &&
         slot.spec->geometry.count() > 0;
}

std::int64_t elements_of(const Call& call) {
  std::int64_t count = 0;
  for (const auto& slot : call.tensors()) {
    count += slot.spec->geometry.count();
  }
  return count;
}

/// The least multiple of `unit` that bisection finds to fail, above one that passes.
std::int64_t bisect(std::int64_t passing, std::int64_t failing, std::int64_t unit,
                    const std::function<bool(std::int64_t)>& fails_at) {
  while (passing + unit < failing) {
    const std::int64_t middle = (passing + failing) / 2 / unit * unit;
    (fails_at(middle) ? failing : passing) = middle;
  }
  return failing;
}

/// Tries the smallest sizes, then closes in on a threshold by bisection. Returns whether a size
/// below `start` failed.
bool find_least_size(std::int64_t start, const std::function<bool(std::int64_t)>& fails_at) {
  for (const std::int64_t size : {1, 2, 3}) {
    if (size < start && fails_at(size)) {
      return true;
    }
  }
  if (bisect(3, start, 1, fails_at) < start) {
    return true;
  }
  // A fault in a path for whole tiles shows at their multiples only.
  for (std::int64_t tile = 256; tile >= 4; tile /= 2) {
    if (start % tile == 0 && bisect(0, start, tile, fails_at) < start) {
      return true;
    }
  }
  return false;
}

/// Each move only goes one way, from the less plain to the plainer, so shrinking ends.
class Shrinker {
 public:
  Shrinker(Failed start, const Probe& probe, int max_failures, const Limits& limits)
      : best_(std::move(start)), probe_(probe), limits_(limits), failures_left_(max_failures) {
    tried_.insert(to_id({best_.item.check, call()}));
  }

  Failed run() && {
    if (makes_other_calls(procedure_of(best_.item.check))) {
      attempt({Check::values, call()});
    }
    for (int before = -1; std::exchange(before, accepted_) != accepted_;) {
      shorten_lists();
      make_all_contiguous();
      isolate_element();
      shrink_shapes();
      simplify_arguments();
      simplify_layouts();
      simplify_dtypes();
      simplify_values();
    }
    return std::move(best_);
  }

 private:
  const Call& call() const { return best_.item.call; }
  std::size_t tensor_count() const { return call().tensors().size(); }
  TensorSpec tensor(std::size_t index) const { return *call().tensors()[index].spec; }

  /// A size that the limits forbid becomes the nearest that they allow. False unless the call then
  /// has fewer elements than the best so far, for it might have moved back.
  bool fit(Call& candidate) const {
    if (is_within(limits_, candidate) || !meta_of(candidate).is_valid()) {
      return true;
    }
    candidate = fitted(candidate, limits_).value_or(call());
    return elements_of(candidate) < elements_of(call());
  }

  bool attempt(Case candidate) {
    if (failures_left_ <= 0 || tried_.size() > max_probes || !fit(candidate.call) ||
        probed_elements_ > max_probed_elements || !tried_.insert(to_id(candidate)).second ||
        !admits(candidate) || is_advisory(candidate.call) != is_advisory(call())) {
      return false;
    }
    candidate.sampled = best_.item.sampled && is_expensive(candidate.call);
    probed_elements_ += footprint_of(candidate).elements;
    std::optional<Failure> failure = probe_(candidate);
    if (failure) {
      best_ = {std::move(candidate), std::move(*failure)};
      --failures_left_;
      ++accepted_;
    }
    return failure.has_value();
  }

  bool attempt_call(Call changed) {
    return attempt({best_.item.check, refit_outs(std::move(changed), call())});
  }

  template <class Change>
  bool attempt_change(const Change& change) {
    Call changed = call();
    change(changed);
    return attempt_call(std::move(changed));
  }

  bool attempt_tensor(std::size_t index, TensorSpec replacement) {
    Call changed = call();
    *changed.tensors()[index].spec = std::move(replacement);
    // Refitting would undo a change to the dtype of an out.
    return changed.tensors()[index].parameter->is_out()
               ? attempt({best_.item.check, std::move(changed)})
               : attempt_call(std::move(changed));
  }

  void shorten_lists() {
    for (std::size_t drop = list_length(call()) / 2; drop > 0; drop /= 2) {
      while (list_length(call()) > drop &&
             (attempt_call(without_members(call(), list_length(call()) - drop, drop)) ||
              attempt_call(without_members(call(), 0, drop)) ||
              attempt_call(without_members(call(), (list_length(call()) - drop) / 2, drop)))) {
      }
    }
  }

  void make_all_contiguous() {
    attempt_change([](Call& changed) {
      for (const auto& slot : changed.tensors()) {
        slot.spec->geometry = Geometry::contiguous(slot.spec->geometry.sizes);
      }
    });
  }

  /// Fills each operand with its value at the element to blame, so that smaller shapes keep it.
  /// A crash or refusal does not say which that is, so then each is tried.
  void isolate_element() {
    const Symptom symptom = best_.failure.symptom();
    const Procedure procedure = procedure_of(best_.item.check);
    if (!opinfo_of(*call().schema).pointwise || list_length(call()) > 1 ||
        procedure == Procedure::invalid_call || symptom == Symptom::gradient ||
        procedure == Procedure::program || !best_.failure.culprit.empty()) {
      return;
    }
    const Call original = call();
    const Memory memory(original);
    const std::vector<Operand> operands = operands_of(memory);
    const Meta meta = meta_of(original);
    const Shape sizes = meta.gives_indices ? operands.front().sizes : meta.sizes();
    const std::int64_t known = best_.failure.element();
    const bool blind =
        symptom == Symptom::crash || symptom == Symptom::timeout || symptom == Symptom::refused;
    const std::int64_t end = std::min(count_of(sizes), blind ? max_isolated : known + 1);
    for (std::int64_t element = std::max(known, 0L); element < end; ++element) {
      Call changed = original;
      for (std::size_t i = 0; i < operands.size(); ++i) {
        // A vector of scalars for a list goes with no element of a member.
        const bool per_member =
            list_length(original) > 0 && memory.slots()[i].item < 0 && operands[i].rank() > 0;
        if (memory.slots()[i].spec->fill.kind != Values::poison && !per_member) {
          changed.tensors()[i].spec->fill = {Values::listed,
                                             {to_scalar(expand(operands[i], sizes)[element])}};
        }
      }
      if (to_id({best_.item.check, changed}) == to_id({best_.item.check, original}) ||
          attempt_call(std::move(changed))) {
        return;
      }
    }
  }

  void shrink_shapes() {
    for (const Call& ordinary : with_ordinary_shapes(call())) {
      if (attempt_call(ordinary)) {
        break;
      }
    }
    attempt_call(flattened(call()));
    shrink_named_dimensions();
    for (bool shrunk = true; shrunk;) {
      shrunk =
          std::ranges::any_of(dimensions_of(call()),
                              [&](Dimension dimension) { return shrink_dimension(dimension); }) ||
          std::ranges::any_of(without_unit_axes(call()),
                              [&](const Call& smaller) { return attempt_call(smaller); });
    }
  }

  /// Each goes down with all that must match it, however that is spread over the arguments.
  void shrink_named_dimensions() {
    // An invalid call need not have the shapes that its family's names take for granted.
    if (procedure_of(best_.item.check) == Procedure::invalid_call) {
      return;
    }
    const OpInfo& info = opinfo_of(*call().schema);
    for (std::size_t i = 0; i < named_dimensions(info, call()).size(); ++i) {
      const Call start = call();
      const NamedDimension dimension = named_dimensions(info, start)[i];
      find_least_size(dimension.size, [&](std::int64_t size) {
        const std::optional<Call> smaller = with_size(info, start, dimension, size);
        return smaller && attempt({best_.item.check, refit_outs(*smaller, start)});
      });
    }
  }

  bool shrink_dimension(Dimension dimension) {
    return find_least_size(dimension.size, [&](std::int64_t size) {
      const bool failed =
          std::ranges::any_of(resized(call(), dimension, size),
                              [&](const Call& smaller) { return attempt_call(smaller); });
      dimension.size = failed ? size : dimension.size;
      return failed;
    });
  }

  void simplify_arguments() {
    attempt_change([](Call& changed) { changed.seed = 0; });
    simplify_cotangents();
    for (std::size_t i = 0; i < call().arguments.size(); ++i) {
      for (Argument& simpler : simpler_arguments(call(), i)) {
        if (attempt_change([&](Call& changed) { changed.arguments[i] = std::move(simpler); })) {
          break;
        }
      }
    }
  }

  /// The seed decides their layout, but also the values, which seed 0 may not have had.
  void simplify_cotangents() {
    const auto is_plain = [](std::uint32_t seed) {
      return cotangent_layout(seed) == Layout::contiguous;
    };
    for (std::uint32_t seed = 1; takes_gradient(procedure_of(best_.item.check)) &&
                                 !is_plain(call().seed) && seed < seeds_for_cotangents;
         ++seed) {
      if (is_plain(seed)) {
        attempt_change([=](Call& changed) { changed.seed = seed; });
      }
    }
  }

  void simplify_layouts() {
    for (std::size_t i = 0; i < std::min<std::size_t>(tensor_count(), 12); ++i) {
      const TensorSpec old = tensor(i);
      const auto attempt_geometry = [&](const Geometry& geometry) {
        TensorSpec plainer = tensor(i);
        plainer.geometry = geometry;
        return plainer.geometry == tensor(i).geometry || attempt_tensor(i, plainer);
      };
      if (old.shares) {
        continue;
      }
      const Shape& sizes = old.geometry.sizes;
      Shape stepped = contiguous_strides(sizes);
      std::ranges::for_each(stepped, [](std::int64_t& stride) { stride *= 2; });
      std::ignore =
          attempt_geometry(Geometry::contiguous(sizes)) ||
          attempt_geometry({sizes, contiguous_strides(sizes), std::min(old.geometry.offset, 1L)}) ||
          attempt_geometry({sizes, stepped}) ||
          attempt_geometry({sizes, strides_in_order(sizes, old.geometry.order())}) ||
          attempt_geometry({sizes, old.geometry.strides});
      if (call().tensors()[i].parameter->is_out() && sizes == Shape{0}) {
        attempt_change([&](Call& changed) { changed.tensors()[i].spec->geometry = {}; });
      }
    }
  }

  void simplify_dtypes() {
    for (std::size_t i = 0; i < std::min<std::size_t>(tensor_count(), 12); ++i) {
      if (TensorSpec same = tensor(i); same.dtype != dtype_of(call()) && !same.shares &&
                                       is_data(*call().schema, *call().tensors()[i].parameter)) {
        std::ignore = attempt_call(with_dtype(call(), same.dtype, dtype_of(call()))) ||
                      attempt_call(with_dtype(call(), dtype_of(call()), same.dtype));
      } else if (same.dtype == Dtype::int32 &&
                 !is_data(*call().schema, *call().tensors()[i].parameter)) {
        same.dtype = Dtype::int64;
        attempt_tensor(i, same);
      }
    }
    using enum Dtype;
    for (const Dtype plainer : {float32, float64, int64, int32, float16, complex64}) {
      if (plainer == dtype_of(call()) ||
          attempt_call(with_dtype(call(), dtype_of(call()), plainer))) {
        break;
      }
    }
  }

  void simplify_values() {
    for (std::size_t i = 0; i < std::min<std::size_t>(tensor_count(), 12); ++i) {
      if (!holds_data(call(), call().tensors()[i])) {
        continue;
      }
      // Best are small whole numbers that differ, because they show what went where.
      TensorSpec plain = tensor(i);
      plain.fill = {Values::listed};
      for (std::int64_t k = 1; k <= std::min<std::int64_t>(plain.geometry.count(), 7); ++k) {
        plain.fill.numbers.emplace_back(k);
      }
      if (to_text(plain) == to_text(tensor(i)) || attempt_tensor(i, plain)) {
        continue;
      }
      if (keep_one_value(i)) {
        continue;
      }
      if (plain.geometry.count() <= max_listed) {
        simplify_elements(i);
      } else if (plain.fill = {Values::positive}; tensor(i).fill.kind != Values::listed) {
        attempt_tensor(i, plain);
      }
    }
  }

  bool keep_one_value(std::size_t index) {
    TensorSpec constant = tensor(index);
    const std::vector<Number> values = fill_values(
        constant, call().seed, static_cast<int>(index),
        constant.fill.varied || constant.fill.kind == Values::uniform ? max_listed : max_isolated);
    return values.size() > 1 && std::ranges::any_of(values, [&](const Number& value) {
             constant.fill = {Values::listed, {to_scalar(value)}};
             return attempt_tensor(index, constant);
           });
  }

  /// Spells a small tensor's values out, and makes each a 1 that can be.
  void simplify_elements(std::size_t index) {
    TensorSpec listed = tensor(index);
    if (listed.fill.kind != Values::listed) {
      const Memory memory(call());
      const Operand operand = operands_of(memory)[index];
      listed.fill = {Values::listed};
      for (std::int64_t k = 0; k < operand.count(); ++k) {
        listed.fill.numbers.push_back(to_scalar(operand[k]));
      }
    }
    listed.fill.numbers.resize(
        std::min<std::size_t>(listed.fill.numbers.size(), listed.geometry.count()));
    attempt_tensor(index, listed);
    for (std::size_t k = 0; k < listed.fill.numbers.size(); ++k) {
      TensorSpec changed = listed;

      changed.fill.numbers[k] = 1L;
      listed = attempt_tensor(index, changed) ? changed : listed;
    }
  }

  Failed best_;
  const Probe& probe_;
  const Limits& limits_;
  int failures_left_;
  int accepted_ = 0;
  double probed_elements_ = 0;
  std::unordered_set<std::string> tried_;
};

}  // namespace

Failed shrink(Failed start, const Probe& probe, int max_failures, const Limits& limits) {
  return Shrinker(std::move(start), probe, max_failures, limits).run();
}

}  // namespace assay::conformance
