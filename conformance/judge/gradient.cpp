// The checks `grad` and `gradgrad`.
#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/cases/scope.h"
#include "assay/conformance/judge/backward.h"
#include "assay/conformance/judge/compare.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// Backward formulas skip the inputs that need no gradient, so some seeds pick a single one.
std::vector<int> chosen_inputs(const Call& call) {
  const std::vector<int> inputs = differentiable_inputs(call);
  specified_if(!inputs.empty());
  return call.seed % 3 == 2 ? std::vector{inputs[call.seed / 3 % inputs.size()]} : inputs;
}

Handles handles_of(const std::vector<Tensor>& tensors) {
  Handles handles;
  handles.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    handles.push_back(tensor.get());
  }
  return handles;
}

class GradientCheck {
 public:
  GradientCheck(Subject& subject, const Case& item)
      : subject_(subject),
        backend_(subject.backend),
        call_(item.call),
        memory_(call_),
        operands_(operands_of(memory_)),
        inputs_(chosen_inputs(call_)) {
    for (const int input : inputs_) {
      differences_.watch(operands_[input]);
    }
    expected_ = expect(call_, operands_);
    subject.support.require(ASSAY_CAN_AUTOGRAD, "autograd");
    subject.support.require(item, expected_);
  }

  void run(bool second_order) {
    const StagedCall staged(backend_, memory_);
    Handles leaves;
    for (const int input : inputs_) {
      leaves.push_back(staged.tensors()[input]);
      backend_.require_grad(leaves.back());
    }
    // Declared first, because the graph that the results hold may refer to them.
    const Cotangents cotangents(backend_, outputs(), call_.seed);
    const Cotangents directions(backend_, second_order ? input_arrays() : Differences::Arrays(),
                                call_.seed * 7);
    for (AssayTensor* cotangent : second_order ? cotangents.tensors() : Handles()) {
      backend_.require_grad(cotangent);
    }
    differences_.set_function(outputs(), cotangents.arrays(), epsilon());

    std::vector<Tensor> held;
    const Handles results = forward(staged.tensors(), held);
    const std::vector<Tensor> first =
        backward(backend_, results, cotangents.tensors(), leaves, second_order);
    if (!second_order) {
      compare("gradient", differences_.gradients(), first, cotangents);
      return;
    }
    leaves.insert(leaves.end(), cotangents.tensors().begin(), cotangents.tensors().end());
    for (std::size_t i = 0; i < first.size(); ++i) {
      if (first[i]) {
        compare_metadata("a gradient", operands_[inputs_[i]], backend_.describe(first[i].get()));
      }
    }
    compare("second gradient", differences_.second_gradients(directions.arrays()),
            backward(backend_, handles_of(first), directions.tensors(), leaves, false), cotangents);
  }

 private:
  Differences::Arrays input_arrays() const {
    Differences::Arrays arrays;
    for (const int input : inputs_) {
      arrays.push_back(operands_[input]);
    }
    return arrays;
  }

  /// The inexact results. Those of a stepwise operator are constant as far as gradients go.
  Differences::Arrays outputs() const {
    Differences::Arrays arrays;
    for (const Result& result : expected_.results) {
      if (!is_exact(result.dtype)) {
        const auto zero = [dtype = result.dtype](std::int64_t) { return exactly(dtype, 0); };
        arrays.push_back(expected_.stepwise ? Array{result.dtype, result.sizes, zero}
                                            : Array(result));
      }
    }
    return arrays;
  }

  /// Of the least precise dtype that takes part.
  Real epsilon() const {
    Real largest = limits(expected_.common_dtype.value_or(Dtype::float64)).epsilon;
    for (const Operand& operand : operands_) {
      largest = std::max(largest, limits(operand.dtype).epsilon);
    }
    for (const Result& result : expected_.results) {
      largest = std::max(largest, limits(result.dtype).epsilon);
    }
    return largest;
  }

  /// Returns the inexact results. A leaf cannot be written to, so an in-place form gets a clone.
  Handles forward(Handles arguments, std::vector<Tensor>& held) {
    for (std::size_t i = 0; i < arguments.size(); ++i) {
      const Slot<const TensorSpec>& slot = memory_.slots()[i];
      if (slot.parameter->type.written) {
        subject_.support.require("clone", slot.spec->dtype);
        held.push_back(std::move(invoke(backend_, clone_call(*slot.spec), {arguments[i]}).at(0)));
        arguments[i] = held.back().get();
      }
    }
    std::vector<Tensor> returned = invoke(backend_, call_, arguments);
    Handles results;
    for (std::size_t i = 0; i < expected_.results.size(); ++i) {
      const Result& result = expected_.results[i];
      if (!result.target && i >= returned.size()) {
        throw Failure{Symptom::shape, "too few tensors came back"};
      }
      if (!is_exact(result.dtype)) {
        results.push_back(result.target ? arguments[*result.target] : returned[i].get());
        compare_metadata("result", result, backend_.describe(results.back()));
      }
    }
    std::ranges::move(returned, std::back_inserter(held));
    return results;
  }

  void compare(std::string_view what, const Differences::Arrays& expected,
               const std::vector<Tensor>& got, const Cotangents& cotangents) {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::string input =
          i < inputs_.size() ? memory_.slots()[inputs_[i]].name() : "the cotangent";
      try {
        compare_gradient(backend_, fmt::format("the {} for {}", what, input), expected[i],
                         got[i].get());
      } catch (Failure& failure) {
        for (std::size_t k = 0; k < std::min(operands_.size(), 4UL); ++k) {
          failure.message += show_line(memory_.slots()[k].name(), operands_[k], failure.element);
        }
        failure.message += show_line("cotangent", cotangents.arrays().front(), failure.element);
        throw;
      }
    }
  }

  Subject& subject_;
  Backend& backend_;
  const Call& call_;
  Memory memory_;
  std::vector<Operand> operands_;
  std::vector<int> inputs_;
  Differences differences_;
  Expected expected_;
};

}  // namespace

void check_gradient(Subject& subject, const Case& item) {
  GradientCheck(subject, item).run(item.check == Check::gradgrad);
}

}  // namespace assay::conformance
