// The checks that make a single call.
#include <fmt/core.h>

#include <algorithm>

#include "assay/conformance/judge/aftermath.h"
#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/elements.h"
#include "assay/conformance/judge/prediction.h"
#include "assay/conformance/judge/stray_writes.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

class CallCheck {
 public:
  CallCheck(Subject& subject, const Case& item, Evidence& evidence)
      : backend_(subject.backend),
        evidence_(evidence),
        check_(item.check),
        prediction_(subject, item) {
    if (check_ == Check::strides) {
      subject.support.require(ASSAY_CAN_STRIDED, "strided operands");
    }
    if (expected_.may_refuse) {
      aftermath_.emplace(subject, item.call);
    }
  }

  void run() {
    const StagedCall staged(backend_, memory_);
    for (AssayTensor* tensor : staged.tensors()) {
      before_.push_back(backend_.describe(tensor));
    }
    dirty_allocator();
    std::optional<Scalar> number;
    std::vector<Tensor> returned;
    try {
      if (returns_number(*memory_.call().schema)) {
        number = invoke_for_number(backend_, memory_.call(), staged.tensors());
      } else {
        returned = invoke(backend_, memory_.call(), staged.tensors());
      }
    } catch (const BackendError& error) {
      judge_error(error, staged);
      return;
    }
    evidence_.attempt([&] { number ? check_number(*number) : check_results(staged, returned); });
    if (!evidence_.is_clean()) {
      evidence_.failure.context = show_operands(
          memory_, expected_.results.empty() ? Shape() : expected_.results.front().sizes,
          evidence_.failure.element());
    }
    if (judges_everything()) {
      check_memory(staged);
      check_arguments(staged);
    }
    if (expected_.stepwise) {
      evidence_.worst = {};
    }
  }

 private:
  /// `strides` and `zero-sign` are matters of their own, so that they can be left out.
  bool judges_everything() const { return check_ != Check::strides && check_ != Check::zero_sign; }

  void judge_error(const BackendError& error, const StagedCall& staged) {
    // Only a backend that declares validation promises to tell a refusal from a failure.
    const bool permitted = expected_.may_refuse && (error.status() == ASSAY_INVALID_ARGUMENT ||
                                                    !backend_.info().has(ASSAY_CAN_VALIDATE));
    if (permitted) {
      aftermath_->check(evidence_);
    } else {
      evidence_.add(refusal_of(error));
    }
    try {
      if (judges_everything()) {
        check_memory(staged);
      }
    } catch (const BackendError& next) {
      evidence_.add(find_lost_device(backend_).value_or(refusal_of(next)));
    }
  }

  void check_memory(const StagedCall& staged) {
    evidence_.add(find_stray_writes(backend_, memory_, staged, targets_));
  }

  /// Frees poisoned blocks of the results' sizes, so that an element left unwritten is not a
  /// lucky zero or the previous call's right answer.
  void dirty_allocator() {
    if (check_ == Check::values && std::ranges::none_of(operands_, [](const Operand& operand) {
          return operand.count() == 0;
        })) {
      return;
    }
    for (const Result& result :
         std::span(expected_.results).first(std::min(expected_.results.size(), 4UL))) {
      if (!result.view && result.count() > 0 && !result.target) {
        Bytes junk(result.count() * element_size(result.dtype));
        poison(junk, result.dtype, 1);
        backend_.upload(backend_.allocate(junk.size(), 0), 0, junk);
      }
    }
  }

  void check_number(const Scalar& scalar) {
    const Result& result = expected_.results.front();
    const Bytes element = element_of(scalar, result);
    if (check_ == Check::zero_sign) {
      check_zero_signs("result", result, element);
    } else {
      ElementJudge(evidence_, "result", result, element).judge_all();
    }
  }

  void check_zero_signs(std::string_view name, const Result& result, const Bytes& elements) {
    ElementJudge(evidence_, name, result, elements, Symptom::zero_sign).judge_zero_signs();
  }

  void check_results(const StagedCall& staged, const std::vector<Tensor>& returned) {
    compare_count(returned, expected_.returned_count(*memory_.call().schema));
    const Handles results = result_handles(expected_, staged.tensors(), returned);
    if (judges_everything()) {
      read_ahead(staged, results);
      follow_choices(backend_, expected_, results);
    }
    for (std::size_t i = 0; i < expected_.results.size(); ++i) {
      const Result& result = expected_.results[i];
      AssayTensor* const came_back = i < returned.size() ? returned[i].get() : nullptr;
      if (!result.opaque) {
        const std::string name = result.target          ? memory_.slots()[*result.target].name()
                                 : returned.size() == 1 ? "result"
                                                        : fmt::format("results[{}]", i);
        evidence_.attempt([&] { check_result(name, result, results[i], came_back); });
      }
    }
    // The rules about several elements take for granted that each is possible.
    const auto is_about_place = [](const Defect& defect) {
      return defect.symptom == Symptom::alias;
    };
    if (judges_everything() && std::ranges::all_of(evidence_.failure.defects, is_about_place)) {
      check_together(backend_, expected_, results);
    }
  }

  void read_ahead(const StagedCall& staged, Handles results) {
    for (std::size_t i = 0; i < results.size(); ++i) {
      results[i] = expected_.results[i].opaque ? nullptr : results[i];
    }
    backend_.read_ahead(results, staged.guarded());
  }

  void check_result(const std::string& name, const Result& result, AssayTensor* tensor,
                    AssayTensor* came_back) {
    const Description got = backend_.describe(tensor);
    if (!judges_everything()) {
      check_detail(name, result, tensor, got);
      return;
    }
    compare_metadata(name, result, got);
    evidence_.attempt([&] { check_placement(name, result, got); });
    prediction_.compare(evidence_, name, result, backend_.read(tensor, got));
    if (result.target && came_back != nullptr) {
      const Description same = backend_.describe(came_back);
      if (same.geometry != got.geometry ||
          (result.count() > 0 && same.storage_id != got.storage_id)) {
        throw broken_rule(Symptom::alias, fmt::format("the tensor that came back is not {}", name));
      }
    }
  }

  void check_detail(std::string_view name, const Result& result, AssayTensor* tensor,
                    const Description& got) {
    if (got.geometry.sizes != result.sizes || got.dtype != result.dtype) {
      return;
    }
    if (check_ == Check::zero_sign) {
      check_zero_signs(name, result, backend_.read(tensor, got));
    } else if (result.strides && !got.geometry.has_strides(*result.strides)) {
      throw wrong_property(Symptom::strides, name, "strides", show(*result.strides),
                           show(got.geometry.strides));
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
    const auto found = std::ranges::find(expected_.results, tensor, &Result::target);
    return found == expected_.results.end() ? nullptr : &*found;
  }

  /// False for a change of geometry, and for the likes of `empty`, which may leave `out` as it is.
  bool must_write(const Result& result) const {
    return !result.view && result.count() > 0 &&
           (result.period != 1 || !result.at(0).is_open() ||
            opinfo_of(*memory_.call().schema).random);
  }

  /// Inputs keep their geometry and version, and each target's version grows.
  void check_arguments(const StagedCall& staged) {
    for (int i = 0; i < std::ssize(before_); ++i) {
      const Description now = backend_.describe(staged.tensors()[i]);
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
  Evidence& evidence_;
  Check check_;
  Prediction prediction_;
  const Memory& memory_ = prediction_.memory();
  const std::vector<Operand>& operands_ = prediction_.operands();
  const Expected& expected_ = prediction_.expected();
  std::vector<Target> targets_ = targets_of(memory_, expected_.results);
  std::vector<Description> before_;
  std::optional<Aftermath> aftermath_;  ///< If the call may be refused.
};

}  // namespace

void check_call(Subject& subject, const Case& item, Evidence& evidence) {
  CallCheck(subject, item, evidence).run();
}

}  // namespace assay::conformance
