#include "assay/conformance/checks/gradients.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/generate.h"
#include "assay/conformance/judge/backward.h"
#include "assay/conformance/judge/call.h"
#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/stray_writes.h"
#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/gradient.h"
#include "assay/opinfo/registry/helper_calls.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::conformance::checks {
namespace {

using namespace opinfo;

/// The calls, beside the plain one, that are tried before a backend is taken to lack a derivative.
constexpr int trial_calls = 16;

Tape::Order order_of(Check check) {
  return procedure_of(check) == Procedure::double_backward ? Tape::Order::second
                                                           : Tape::Order::first;
}

/// One case in a backend, from its leaves to its gradients. Each step throws BackendError.
class Differentiation {
 public:
  /// `asked` are the places among the model's inputs of those that require a gradient.
  Differentiation(Subject& subject, const Case& item, GradientModel& model, std::vector<int> asked)
      : subject_(subject),
        backend_(subject.backend),
        model_(model),
        asked_(std::move(asked)),
        second_order_(order_of(item.check) == Tape::Order::second),
        staged_(backend_, model.memory()),
        cotangents_(backend_, model.cotangents().memory()) {
    for (const int place : asked_) {
      inputs_.push_back(staged_.tensors()[model.inputs()[place]]);
    }
    leaves_ = inputs_;
    if (second_order_) {
      leaves_.insert(leaves_.end(), cotangents_.tensors().begin(), cotangents_.tensors().end());
    }
    for (AssayTensor* leaf : leaves_) {
      backend_.require_grad(leaf);
    }
  }

  /// Asks for every input of the model, and returns the gradients that are right.
  Arrays judge(Evidence& evidence) {
    forward();
    backend_.read_ahead(results_, staged_.guarded());
    evidence.add(stray_writes("the call"));
    const bool wrote_before = !evidence.is_clean();
    Arrays right = model_.gradients(expected_);
    if (!model_.is_well_conditioned()) {
      for (const Array& gradient : right) {
        evidence.elements.all += gradient.count();
      }
      return right;
    }
    const Snapshot snapshot(backend_, results_);
    differentiate();
    read_ahead(gradients_);
    compare_all(evidence, "gradient", right, gradients_);
    // The second derivative of a wrong first one would be no news.
    if (second_order_ && evidence.is_clean()) {
      differentiate_again();
      read_ahead(second_gradients_);
      compare_all(evidence, "second gradient", model_.second_gradients(), second_gradients_);
      evidence.add(cotangent_writes(model_.directions(), *directions_));
    }
    if (!wrote_before) {
      evidence.add(stray_writes("backward"));
    }
    evidence.add(cotangent_writes(model_.cotangents(), cotangents_));
    if (snapshot.first_changed()) {
      evidence.add(broken_rule(Symptom::memory, "backward changed a result of the call"));
    }
    return right;
  }

  /// `right` has a gradient for each input of the model.
  void judge_subset(Evidence& evidence, const Arrays& right) {
    keep_results(call());
    differentiate();
    read_ahead(gradients_);
    Arrays wanted;
    std::vector<std::string> names;
    for (const int place : asked_) {
      wanted.push_back(right[place]);
      names.push_back(name_of(place));
    }
    compare_all(evidence, "gradient", wanted, gradients_,
                fmt::format(" (with requires_grad on {} alone)", fmt::join(names, " and ")));
    evidence.add(stray_writes("backward"));
    evidence.add(cotangent_writes(model_.cotangents(), cotangents_));
  }

  /// Whether the backend gives any gradient of the case's order. Nothing is judged.
  bool gives_gradient() {
    forward();
    model_.gradients(expected_);
    if (!model_.is_well_conditioned()) {
      return false;
    }
    differentiate();
    if (second_order_) {
      differentiate_again();
    }
    return std::ranges::any_of(second_order_ ? second_gradients_ : gradients_,
                               [](const Tensor& gradient) { return gradient != nullptr; });
  }

 private:
  /// A leaf cannot be written to, so an in-place form gets a clone.
  Handles arguments() {
    Handles tensors = staged_.tensors();
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      const Slot<const TensorSpec>& slot = model_.memory().slots()[i];
      if (slot.parameter->type.written && slot.parameter->name == "self") {
        const Call copy = clone_call();
        subject_.support.require(copy.schema->name, slot.spec->dtype);
        std::vector<Tensor> clone = invoke(backend_, copy, {tensors[i]});
        compare_count(clone, 1);
        tensors[i] = held_.emplace_back(std::move(clone.front())).get();
      }
    }
    return tensors;
  }

  /// Returns the tensor of each result.
  Handles call() {
    const Call& call = model_.memory().call();
    const Handles tensors = arguments();
    std::vector<Tensor> returned = invoke(backend_, call, tensors);
    compare_count(returned, model_.meta().returned_count(*call.schema));
    Handles all = result_handles(model_.meta(), tensors, returned);
    std::ranges::move(returned, std::back_inserter(held_));
    return all;
  }

  void forward() {
    const Handles all = call();
    follow_choices(backend_, model_.meta(), all,
                   [&](std::span<const Array> choices) { expected_ = model_.eval(choices); });
    keep_results(all);
  }

  void keep_results(const Handles& all) {
    const Meta& meta = model_.meta();
    for (std::size_t i = 0; i < meta.results.size(); ++i) {
      if (meta.results[i].carries_gradient()) {
        results_.push_back(all[i]);
        const Description got = backend_.describe(all[i]);
        compare_metadata("result", meta.results[i], got);
        if (got.requires_grad && opinfo_of(*model_.memory().call().schema).detaches) {
          throw broken_rule(Symptom::gradient,
                            "the result requires a gradient, but must have no history");
        }
      }
    }
  }

  void differentiate() {
    gradients_ = backward(backend_, results_, cotangents_.tensors(), inputs_, second_order_);
  }

  void differentiate_again() {
    directions_.emplace(backend_, model_.directions().memory());
    second_gradients_ =
        backward(backend_, handles_of(gradients_), directions_->tensors(), leaves_, false);
  }

  /// The gradients, and all that backward must have left as it was.
  void read_ahead(const std::vector<Tensor>& gradients) {
    Handles tensors = handles_of(gradients);
    tensors.insert(tensors.end(), results_.begin(), results_.end());
    std::vector<BufferImage> buffers = staged_.guarded();
    std::ranges::copy(cotangents_.guarded(), std::back_inserter(buffers));
    if (directions_) {
      std::ranges::copy(directions_->guarded(), std::back_inserter(buffers));
    }
    backend_.read_ahead(tensors, buffers);
  }

  std::vector<Defect> stray_writes(std::string_view writer) {
    return find_stray_writes(backend_, model_.memory(), staged_,
                             targets_of(model_.memory(), model_.meta().results), {writer});
  }

  std::vector<Defect> cotangent_writes(const Cotangents& cotangents, const StagedCall& staged) {
    return find_stray_writes(backend_, cotangents.memory(), staged, {},
                             {"backward", "a cotangent"});
  }

  std::string name_of(int place) const {
    return model_.memory().slots()[model_.inputs()[place]].name();
  }

  void compare_all(Evidence& evidence, std::string_view what, const Arrays& expected,
                   const std::vector<Tensor>& got, std::string_view remark = "") {
    for (std::size_t i = 0; i < expected.size(); ++i) {
      const std::string input = i < asked_.size() ? name_of(asked_[i]) : "the cotangent";
      compare_gradient(backend_, evidence, fmt::format("the {} for {}{}", what, input, remark),
                       expected[i], got[i].get());
      if (Failure& failure = evidence.failure; !evidence.is_clean() && failure.context.empty()) {
        failure.context =
            show_operands(model_.memory(), expected[i].sizes, failure.element()) +
            show_line("cotangent", model_.cotangents().arrays().front(), failure.element());
      }
    }
  }

  Subject& subject_;
  Backend& backend_;
  GradientModel& model_;
  std::vector<int> asked_;
  bool second_order_;
  StagedCall staged_;
  StagedCall cotangents_;
  std::optional<StagedCall> directions_;
  Handles inputs_;
  Handles leaves_;
  std::vector<Tensor> held_;
  Handles results_;  ///< Those that carry a gradient.
  Expected expected_;
  std::vector<Tensor> gradients_;
  std::vector<Tensor> second_gradients_;
};

std::vector<int> every_input(const GradientModel& model) {
  std::vector<int> places(model.inputs().size());
  std::iota(places.begin(), places.end(), 0);
  return places;
}

bool gives_gradient(Subject& subject, const Case& item) {
  bool gives = false;
  verdict_of([&](Evidence&) {
    GradientModel model(item.call, order_of(item.check), subject.backend.info());
    subject.support.require(item.call, model.meta());
    gives = Differentiation(subject, item, model, every_input(model)).gives_gradient();
  });
  return gives;
}

/// To give a derivative for one ordinary call is to declare it for that dtype.
bool has_derivative(Subject& subject, const Schema& schema, Dtype dtype, Check order) {
  const auto [known, fresh] = subject.derivatives.try_emplace({&schema, dtype, order}, false);
  bool& found = known->second;
  if (!fresh) {
    return found;
  }
  if (const std::optional<Call> plain = subject.support.plain_call(schema, dtype)) {
    const Case item{order, *plain};
    found = admits(item) && gives_gradient(subject, item);
  }
  if (subject.backend.info().has(ASSAY_EXPENSIVE_SHAPES)) {
    return found;
  }
  int trials = 0;
  Selection selection = {.checks = {order}, .dtypes = {dtype}};
  selection.lacks.limits = subject.support.limits(schema);
  for_each_case(schema, selection, [&](const Case& item) {
    if (!found && is_ordinary(item.call) && dtypes_used(item.call).size() == 1) {
      found = gives_gradient(subject, item);
      ++trials;
    }
    return !found && trials < trial_calls;
  });
  return found;
}

/// Throws Undeclared unless it is a fault to refuse this case's derivative as unsupported.
void require_derivative(Subject& subject, const Case& item, const BackendError& refusal) {
  const auto is_declared = [&](Dtype dtype) {
    return is_exact(dtype) || has_derivative(subject, *item.call.schema, dtype, item.check);
  };
  // If the backend refuses the call itself, the other checks say so.
  if (!std::ranges::all_of(dtypes_used(item.call), is_declared) ||
      verdict_on_call(subject, {Check::values, item.call}).shows(Symptom::refused)) {
    throw Undeclared{std::string("this derivative: ") + refusal.what()};
  }
}

}  // namespace

bool admits_gradient(const Call& call, const Meta& meta) {
  if (differentiable_inputs(call).empty() || shares_memory(call) || meta.may_refuse ||
      std::ranges::none_of(meta.results, &Result::carries_gradient)) {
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

void judge_gradient(Subject& subject, const Case& item, Evidence& evidence) {
  subject.support.require(ASSAY_CAN_AUTOGRAD, "autograd");
  GradientModel model(item.call, order_of(item.check), subject.backend.info());
  subject.support.require(item.call, model.meta());
  try {
    const Arrays right = Differentiation(subject, item, model, every_input(model)).judge(evidence);
    for (const std::vector<int>& subset : model.subsets()) {
      if (evidence.is_clean() && order_of(item.check) == Tape::Order::first) {
        Differentiation(subject, item, model, subset).judge_subset(evidence, right);
      }
    }
  } catch (const BackendError& error) {
    if (error.status() == ASSAY_UNSUPPORTED) {
      require_derivative(subject, item, error);
    }
    throw;
  }
}

}  // namespace assay::conformance::checks
