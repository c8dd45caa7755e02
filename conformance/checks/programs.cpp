// The check `programs`: runs the call among views and writes, and reads every tensor after each
// step.
#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/record.h"
#include "assay/conformance/judge/backward.h"
#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/judge/elements.h"
#include "assay/conformance/judge/stray_writes.h"
#include "assay/conformance/model/differentiable.h"
#include "assay/conformance/model/program.h"
#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/registry/helper_calls.h"

namespace assay::conformance::checks {
namespace {

using namespace opinfo;

/// A program's model knows the shape of every tensor. It has no backward pass if a value is open.
bool admits(const Call& call, const Meta& meta) {
  const auto is_unknown = [](const Result& result) {
    return result.opaque || !result.updates.empty();
  };
  return !shares_memory(call) && !meta.may_refuse && is_floating(dtype_of(call)) &&
         !meta.results.empty() && std::ranges::none_of(meta.results, is_unknown);
}

Recipes recipes(const Schema&) {
  Plan plan = differentiable({small, with_ones, square}, 3, 12);
  plan.values = {Values::normal, Values::positive};
  return {{.name = "programs", .groups = {{float32, float64}}, .plan = plan, .smoke_rows = 4}};
}

std::string show_tensors(const std::vector<int>& tensors) {
  std::string text;
  for (const int tensor : tensors) {
    text += fmt::format("{}t{}", text.empty() ? "" : ", ", tensor);
  }
  return text;
}

std::string show_step(const Step& step) {
  const Call& call = step.call;
  std::string arguments = show_tensors(step.arguments);
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Parameter& parameter = call.schema->parameters[i];
    if (parameter.type.base != BaseType::tensor && !has_default(call, i)) {
      const std::string value = to_text(call.arguments[i]);
      arguments +=
          fmt::format(", {}={}", parameter.name, parameter.type.list ? "[" + value + "]" : value);
    }
  }
  const bool in_place = call.schema->form == Form::inplace;
  return fmt::format("{}{}({})", in_place ? "" : show_tensors(step.results) + " = ",
                     call.schema->name, arguments);
}

class Execution {
 public:
  Execution(Subject& subject, Program& program, Evidence& evidence)
      : subject_(subject),
        backend_(subject.backend),
        program_(program),
        evidence_(evidence),
        staged_(backend_, program.memory()),
        tensors_(staged_.tensors()) {}

  void run() && {
    for (const int leaf : program_.leaves()) {
      backend_.require_grad(tensors_[leaf]);
    }
    note_new_versions();
    // After a step that is wrong, the model no longer says what the next should give.
    for (std::size_t step = 0; step < program_.steps().size() && evidence_.is_clean(); ++step) {
      take(step);
    }
    if (evidence_.is_clean() && !program_.outputs().empty()) {
      differentiate();
    }
  }

 private:
  Handles handles(const std::vector<int>& numbers) const {
    Handles chosen;
    for (const int number : numbers) {
      chosen.push_back(tensors_[number]);
    }
    return chosen;
  }

  void list(const std::string& line) {
    std::string& listing = evidence_.failure.context;
    listing += fmt::format("\n{:<9} {}", listing.empty() ? "program" : "", line);
  }

  void note_new_versions() {
    while (versions_.size() < tensors_.size()) {
      versions_.push_back(backend_.describe(tensors_[versions_.size()]).version);
    }
  }

  void take(std::size_t number) {
    const Step& planned = program_.steps()[number];
    const Schema& schema = *planned.call.schema;
    subject_.support.require(planned.call, planned.meta);
    list(show_step(planned));
    std::vector<Tensor> returned = invoke(backend_, planned.call, handles(planned.arguments));
    compare_count(returned, schema.results.empty() ? 0 : planned.results.size());
    if (planned.meta.follows_choices) {
      // Following them makes the steps anew.
      const Meta meta = planned.meta;
      follow_choices(backend_, meta, result_handles(meta, handles(planned.arguments), returned),
                     [&](std::span<const Array> choices) { program_.follow(choices); });
    }
    for (Tensor& tensor : returned) {
      if (schema.form != Form::inplace) {
        tensors_.push_back(owned_.emplace_back(std::move(tensor)).get());
      }
    }
    note_new_versions();
    backend_.read_ahead(tensors_);
    for (std::size_t i = 0; i < tensors_.size(); ++i) {
      evidence_.attempt([&] { verify(i, program_.steps()[number].after[i]); });
    }
  }

  void verify(std::size_t number, const TensorState& expected) {
    const std::string name = fmt::format("t{}", number);
    const Description got = backend_.describe(tensors_[number]);
    compare_metadata(name, like(expected.tensor), got);
    if (expected.has_geometry) {
      evidence_.attempt([&] { compare_geometry(name, expected.tensor.geometry, got); });
    }
    ElementJudge(evidence_, name, expected.tensor, backend_.read(tensors_[number], got))
        .judge_all();
    const bool grew = got.version > std::exchange(versions_[number], got.version);
    const auto wrong = grew ? TensorState::Version::same : TensorState::Version::grown;
    if (expected.version == wrong && backend_.info().has(ASSAY_CAN_VERSIONS)) {
      throw broken_rule(Symptom::version,
                        fmt::format("the version of {} {}", name,
                                    grew ? "grew, though its storage was not written"
                                         : "did not grow when its storage was written"));
    }
  }

  void differentiate() {
    list(fmt::format("backward from t{} and t{}", program_.outputs().front(),
                     program_.outputs().back()));
    const Snapshot snapshot(backend_, tensors_);
    const StagedCall cotangents(backend_, program_.cotangents().memory());
    std::vector<Tensor> got;
    try {
      got = backward(backend_, handles(program_.outputs()), cotangents.tensors(),
                     handles(program_.leaves()), false);
    } catch (const BackendError& error) {
      // Any step may be the one that has no derivative, which is for `grad` to find out.
      if (error.status() == ASSAY_UNSUPPORTED ||
          (program_.may_refuse_backward() && error.status() == ASSAY_INVALID_ARGUMENT)) {
        return;
      }
      throw;
    }
    Handles to_read = handles_of(got);
    to_read.insert(to_read.end(), tensors_.begin(), tensors_.end());
    backend_.read_ahead(to_read, cotangents.guarded());
    const Arrays expected = program_.gradients();
    for (std::size_t i = 0; i < got.size(); ++i) {
      compare_gradient(backend_, evidence_,
                       fmt::format("the gradient for t{}", program_.leaves()[i]), expected[i],
                       got[i].get());
    }
    if (const std::optional<std::size_t> changed = snapshot.first_changed()) {
      evidence_.add(broken_rule(Symptom::memory, fmt::format("backward changed t{}", *changed)));
    }
    evidence_.add(find_stray_writes(backend_, program_.cotangents().memory(), cotangents, {},
                                    {"backward", "a cotangent"}));
  }

  Subject& subject_;
  Backend& backend_;
  Program& program_;
  Evidence& evidence_;
  StagedCall staged_;
  std::vector<Tensor> owned_;
  Handles tensors_;
  std::vector<std::uint64_t> versions_;
};

Verdict run_program(Subject& subject, const Call& call, std::uint64_t seed, bool with_call,
                    double further_ulps) {
  const auto check = [&](Evidence& evidence) {
    Program program(call, seed, with_call, subject.backend.info());
    Execution(subject, program, evidence).run();
  };
  return verdict_of(check, further_ulps);
}

/// Whether programs on these operands fail without the call too, and so through no fault of its.
bool surroundings_fail(Subject& subject, const Call& call, double further_ulps) {
  if (is_helper(*call.schema)) {
    return false;
  }
  for (std::uint64_t round = 0; round < 16; ++round) {
    if (run_program(subject, call, call.seed + round, false, further_ulps).outcome ==
        Outcome::failed) {
      return true;
    }
  }
  return false;
}

void judge_program(Subject& subject, const Case& item, Evidence& evidence) {
  subject.support.require(ASSAY_CAN_STRIDED | ASSAY_CAN_VIEWS | ASSAY_CAN_MUTATE,
                          "views and mutation");
  Verdict verdict = run_program(subject, item.call, item.call.seed, true, evidence.further_ulps);
  opinfo::specified_if(verdict.outcome != Outcome::inapplicable);
  if (verdict.outcome == Outcome::unsupported) {
    throw Undeclared{verdict.undeclared};
  }
  if (verdict.outcome == Outcome::failed &&
      surroundings_fail(subject, item.call, evidence.further_ulps)) {
    throw Undeclared{"working views and writes, which their own checks report"};
  }
  // Its elements are left uncounted, since most of those that a program reads are not the call's.
  evidence.failure = std::move(verdict.failure);
}

}  // namespace

const CheckRecord programs = {
    .procedure = Procedure::program,
    .applies = is_differentiable,
    .admits = admits,
    .recipes = recipes,
    .judge = judge_program,
    .needs = ASSAY_CAN_STRIDED | ASSAY_CAN_VIEWS | ASSAY_CAN_MUTATE,
    .needs_elements = true,
};

}  // namespace assay::conformance::checks
