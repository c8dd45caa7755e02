// Faults that come on top of a planted one, in the same overloads, once that has been recorded.

#include "faults/effects.h"

namespace assay::faults {
namespace {

/// Fails in another way, in just the calls where the first fault strikes.
Fault with_refusal(Fault fault) {
  fault.effect = [](const Call&) -> List {
    throw DeliberateRefusal(ASSAY_FAILED, "a second fault");
  };
  return fault;
}

Value other_number(const Value& number) {
  if (number.tag() == ASSAY_TAG_BOOL) {
    return number.integer() == 0;
  }
  return number.tag() == ASSAY_TAG_INT ? Value(77) : Value(77.0);
}

void spoil(const Tensor& tensor) {
  if (tensor.numel() == 0) {
    return;
  }
  if (!is_complex(tensor)) {
    Reals values = tensor.values();
    // A random operator could well have drawn a small real number.
    const Real other = is_floating(tensor) ? 100 : 1;
    values.back() = values.back() == other ? 0 : other;
    overwrite(tensor, values);
  } else if (!tensor.requires_grad()) {
    call("zero_", {tensor});
  }
}

/// Spoils the first result, if its number of elements is odd or need not be.
Fault with_wrong_result(const Fault& first, bool only_if_odd) {
  Fault fault = first;
  fault.when = always;
  fault.effect = [=](const Call& c) {
    List results = first.strikes(c) ? first.effect(c) : c.run();
    if (c.schema().results.empty()) {
      spoil(c.tensors().at(0));
    } else if (!results.at(0).is_tensor() && results[0].tag() != ASSAY_TAG_LIST) {
      results[0] = other_number(results[0]);
    } else if (const Tensor tensor = results[0].tensors().at(0);
               !only_if_odd || tensor.numel() % 2 == 1) {
      // To flip a bool that the first fault has made wrong would mend it.
      if (tensor.dtype() == Dtype::boolean && c.schema().form != Form::inplace) {
        results = c.run();
      }
      spoil(results[0].tensors().at(0));
    }
    return results;
  };
  return fault;
}

}  // namespace

Fault with_second_fault(const Fault& first, const std::string& second) {
  if (second == "refusal") {
    return with_refusal(first);
  }
  if (second == "wrong_if_odd" || second == "wrong") {
    return with_wrong_result(first, second == "wrong_if_odd");
  }
  throw Refusal(ASSAY_INVALID_ARGUMENT, "no second fault is called '" + second + "'");
}

}  // namespace assay::faults
