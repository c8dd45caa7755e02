#include "assay/conformance/judge/call.h"

#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/elements.h"
#include "assay/conformance/judge/stray_writes.h"
#include "assay/conformance/judge/trial.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

class CallJudge {
 public:
  CallJudge(Backend& backend, Trial& trial, Evidence& evidence)
      : backend_(backend), trial_(trial), evidence_(evidence) {
    for (AssayTensor* tensor : staged_.tensors()) {
      before_.push_back(backend_.describe(tensor));
    }
  }

  void run() && {
    if (!trial_.call(evidence_)) {
      check_memory_after_error();
      return;
    }
    evidence_.attempt([&] { trial_.number() ? check_number() : check_results(); });
    trial_.show_context(evidence_);
    check_memory();
    check_arguments();
  }

 private:
  void check_memory() {
    if (backend_.info().has_elements()) {
      evidence_.add(find_stray_writes(backend_, memory_, staged_, targets_));
    }
  }

  void check_memory_after_error() {
    try {
      check_memory();
    } catch (const BackendError& next) {
      evidence_.add(find_lost_device(backend_).value_or(refusal_of(next)));
    }
  }

  void check_number() {
    const Expected expected = trial_.prediction().eval();
    ElementJudge(evidence_, "result", expected.results.front(),
                 element_of(*trial_.number(), meta_.results.front()))
        .judge_all();
  }

  void check_results() {
    const Handles results = trial_.results();
    const std::vector<Tensor>& returned = trial_.returned();
    std::optional<Expected> expected;
    if (backend_.info().has_elements()) {
      read_ahead(results);
      expected = trial_.prediction().eval(results);
    }
    for (std::size_t i = 0; i < results.size(); ++i) {
      AssayTensor* const came_back = i < returned.size() ? returned[i].get() : nullptr;
      if (!meta_.results[i].opaque) {
        evidence_.attempt([&] { check_result(expected, i, results[i], came_back); });
      }
    }
    // The rules about several elements take for granted that each is possible.
    const auto is_about_place = [](const Defect& defect) {
      return defect.symptom == Symptom::alias;
    };
    if (expected && std::ranges::all_of(evidence_.failure.defects, is_about_place)) {
      check_together(backend_, meta_, *expected, results);
    }
  }

  void read_ahead(Handles results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = meta_.results[i].opaque ? nullptr : results[i];
    }
    backend_.read_ahead(results, staged_.guarded());
  }

  void check_result(const std::optional<Expected>& expected, std::size_t place, AssayTensor* tensor,
                    AssayTensor* came_back) {
    const std::string name = trial_.name_of(place);
    const Result& result = meta_.results[place];
    const Description got = backend_.describe(tensor);
    compare_metadata(name, result, got);
    evidence_.attempt([&] { check_placement(name, result, got); });
    if (expected) {
      trial_.prediction().compare(evidence_, name, *expected, place, backend_.read(tensor, got));
    }
    if (result.target && came_back != nullptr) {
      const Description same = backend_.describe(came_back);
      if (same.geometry != got.geometry ||
          (result.count() > 0 && same.storage_id != got.storage_id)) {
        throw broken_rule(Symptom::alias, fmt::format("the tensor that came back is not {}", name));
      }
    }
  }

  /// A view lies where it should, a target stays where it was, and anything else is new memory.
  void check_placement(const std::string& name, const Result& result, const Description& got) {
    if (result.count() == 0 || (result.view && !backend_.info().has(ASSAY_CAN_VIEWS))) {
      return;
    }
    const int home = result.target.value_or(0);
    if (result.view || (result.target && !may_grow(home))) {
      const bool outgrown = result.view && result.view->extent() * element_size(result.dtype) >
                                               operands_[home].storage_bytes;
      if (got.storage_id != before_[home].storage_id && !outgrown) {
        throw broken_rule(Symptom::alias, fmt::format("{} is not in the storage that {} had", name,
                                                      memory_.slots()[home].name()));
      }
      // To restride a target and then fill it is one fault, and no stray write besides.
      if (!result.view && got.geometry != before_[home].geometry) {
        targets_.push_back({home, got.geometry});
      }
      compare_geometry(name, result.view.value_or(before_[home].geometry), got);
      return;
    }
    if (opinfo_of(*memory_.call().schema).may_alias && !result.target) {
      return;
    }
    for (int i = 0; i < std::ssize(before_); ++i) {
      if (i != result.target && before_[i].geometry.count() > 0 &&
          got.storage_id == before_[i].storage_id) {
        throw broken_rule(Symptom::alias,
                          fmt::format("{} shares memory with {}, but must be a copy", name,
                                      memory_.slots()[i].name()));
      }
    }
    const bool as_asked = result.strides && got.geometry.has_strides(*result.strides);
    if (got.geometry.may_overlap_itself() && !as_asked) {
      throw broken_rule(Symptom::alias,
                        fmt::format("the elements of {} share memory: its strides are {}", name,
                                    show(got.geometry.strides)));
    }
  }

  bool may_grow(int tensor) const {
    return is_resizable(*memory_.call().schema, memory_.slots()[tensor]);
  }

  /// The result that a tensor receives, if any.
  const Result* result_for(int tensor) const {
    const auto found = std::ranges::find(meta_.results, tensor, &Result::target);
    return found == meta_.results.end() ? nullptr : &*found;
  }

  /// False for a change of geometry, and for the likes of `empty`, which may leave `out` as it is.
  static bool must_write(const Result& result) {
    return !result.view && result.count() > 0 && !result.uninitialised;
  }

  /// Inputs keep their geometry and version, and each target's version grows.
  void check_arguments() {
    for (int i = 0; i < std::ssize(before_); ++i) {
      const Description now = backend_.describe(staged_.tensors()[i]);
      const Result* const received = result_for(i);
      // A schema that does not declare a write promises nothing about the version.
      const bool undeclared = !memory_.slots()[i].parameter->type.written;
      if (received == nullptr ? memory_.is_shared(i) : received->opaque || undeclared) {
        continue;
      }
      if (received == nullptr &&
          (now.geometry != before_[i].geometry || now.dtype != before_[i].dtype)) {
        evidence_.add(
            broken_rule(Symptom::alias, fmt::format("the call changed the geometry of its input {}",
                                                    memory_.slots()[i].name())));
      }
      const bool grew = now.version > before_[i].version;
      const bool wrong = received == nullptr ? grew : !grew && must_write(*received);
      if (wrong && backend_.info().has(ASSAY_CAN_VERSIONS)) {
        evidence_.add(broken_rule(
            Symptom::version,
            fmt::format("the version of {} {}", memory_.slots()[i].name(),
                        grew ? "grew, though it is only read" : "did not grow with the write")));
      }
    }
  }

  Backend& backend_;
  Trial& trial_;
  Evidence& evidence_;
  const StagedCall& staged_ = trial_.staged();
  const Memory& memory_ = trial_.prediction().memory();
  const std::vector<Operand>& operands_ = trial_.prediction().operands();
  const Meta& meta_ = trial_.prediction().meta();
  std::vector<Target> targets_ = targets_of(memory_, meta_.results);
  std::vector<Description> before_;
};

/// Any backend may use up a bound that is a random draw's range, a scalar's rounding, or the choice
/// that a hard value leaves.
bool shows_accuracy(const Call& call) {
  const auto is_hard = [](const Argument& argument) {
    if (const auto* const scalar = std::get_if<Scalar>(&argument)) {
      const double value = to_number(*scalar).magnitude();
      return round_to(Dtype::bfloat16, value) != value && value > 1e-3;
    }
    return std::holds_alternative<std::vector<Scalar>>(argument);
  };
  const auto is_ordinary = [&](const auto& slot) {
    const Values kind = slot.spec->fill.kind;
    return kind <= Values::tens || kind == Values::poison ||
           !is_data(*call.schema, *slot.parameter);
  };
  return !opinfo_of(*call.schema).random && std::ranges::none_of(call.arguments, is_hard) &&
         std::ranges::all_of(call.tensors(), is_ordinary);
}

}  // namespace

void judge_call(Subject& subject, const Case& item, Evidence& evidence) {
  Trial trial(subject, item);
  trial.dirty_allocator();
  CallJudge(subject.backend, trial, evidence).run();
}

void judge_values(Subject& subject, const Case& item, Evidence& evidence) {
  Trial trial(subject, item);
  const auto is_empty = [](const Operand& operand) { return operand.count() == 0; };
  if (std::ranges::any_of(trial.prediction().operands(), is_empty)) {
    trial.dirty_allocator();
  }
  CallJudge(subject.backend, trial, evidence).run();
  evidence.reports_error = !trial.prediction().meta().stepwise;
  evidence.worst.share =
      evidence.worst.share > 0 && shows_accuracy(item.call) ? evidence.worst.share : 0;
}

Verdict verdict_on_call(Subject& subject, const Case& item, double further_ulps) {
  const auto check = [&](Evidence& evidence) { judge_values(subject, item, evidence); };
  return verdict_of(check, further_ulps);
}

}  // namespace assay::conformance
