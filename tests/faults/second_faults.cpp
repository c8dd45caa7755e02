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

void spoil_last_element(const Value& result) {
  const Tensor tensor = result.is_tensor() ? result.tensor() : result.tensors().at(0);
  if (!is_complex(tensor) && tensor.numel() % 2 == 1) {
    Reals values = tensor.values();
    values.back() = values.back() == 1 ? 0 : 1;
    overwrite(tensor, values);
  }
}

/// Gives a wrong value wherever the first result has an odd number of elements.
Fault with_wrong_element(const Fault& first) {
  Fault fault = first;
  fault.when = always;
  fault.effect = [first](const Call& c) {
    List results = first.strikes(c) ? first.effect(c) : c.run();
    spoil_last_element(results.at(0));
    return results;
  };
  return fault;
}

}  // namespace

Fault with_second_fault(const Fault& first, const std::string& second) {
  if (second != "refusal" && second != "wrong_element") {
    throw Refusal(ASSAY_INVALID_ARGUMENT, "no second fault is called '" + second + "'");
  }
  return second == "refusal" ? with_refusal(first) : with_wrong_element(first);
}

}  // namespace assay::faults
