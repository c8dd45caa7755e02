#include "assay/conformance/trace/replay.h"

#include <algorithm>
#include <unordered_map>

#include "assay/conformance/case/cost.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/trace/binding.h"
#include "assay/conformance/trace/filling.h"
#include "assay/opinfo/call/random.h"
#include "assay/opinfo/registry/pytorch_names.h"
#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"

namespace assay::conformance::trace {
namespace {

using namespace opinfo;

/// A gradient is judged whole, and its tape has every step of the oracle.
constexpr double most_cost_for_gradients = 0x1p16;

std::string text_of(const Call& call) { return to_id({Check::values, call}); }

/// `as_strided` may reach beyond `self` in its storage, of which a case has no more than `self`
/// spans. Such a call gets a vector that is long enough.
void make_room_for_view(Call& call, Choices& choices) {
  if (!opinfo_of(*call.schema).addresses_storage) {
    return;
  }
  const std::vector<Operand> no_tensors(call.tensors().size());
  const Arguments arguments(call, no_tensors);
  Geometry& self = call.tensors().front().spec->geometry;
  const Geometry view{
      *arguments.get<Shape>("size"), *arguments.get<Shape>("stride"),
      arguments.has("storage_offset") ? arguments.integer("storage_offset") : self.offset};
  if (view.offset >= 1L << 36) {
    throw Skipped("too large to allocate: a tensor spans more than 2^36 elements");
  }
  const auto is_plain = [](const Shape& numbers) {
    return std::ranges::all_of(numbers, [](std::int64_t n) { return n >= 0 && n < 1L << 36; });
  };
  if (view.sizes.size() == view.strides.size() && is_plain(view.sizes) && is_plain(view.strides) &&
      is_plain({view.offset}) && view.extent() > self.extent()) {
    self = {{view.extent() - self.offset}, {1}, self.offset};
    choices.insert(
        "the storage that as_strided views is not recorded: a vector that is long enough");
  }
}

class Planner {
 public:
  Planner(const std::vector<const Schema*>& overloads, const Selection& selection)
      : overloads_(overloads), selection_(selection) {}

  void add(const Recording& recording) {
    const ListCompleter lists(recording);
    const int first = static_cast<int>(replay_.ledger.steps.size());
    for (const Recording::Node& node : recording.nodes) {
      if (interrupted()) {
        throw UserError("interrupted");
      }
      const Recording::Event& event = recording.events[node.event];
      Ledger::Step step{.name = "aten::" + event.name, .roots = node.roots};
      for (const int child : node.children) {
        step.children.push_back(first + child);
      }
      try {
        RecordedCall recorded = parse_event(event);
        Choices choices;
        lists.complete(recorded, node, choices);
        step.call = call_for(recorded, choices);
        for (const std::string& choice : choices) {
          step.choices.push_back(place_of(choice));
        }
      } catch (const Skipped& skipped) {
        step.reason = skipped.what();
      }
      classify(step, operator_of(event));
      replay_.ledger.steps.push_back(std::move(step));
    }
    for (const Count& unseen : recording.unseen) {
      Ledger::Step step{.computes = true, .roots = unseen.calls, .unseen = true};
      step.name = unseen.name;
      step.reason = unseen.reason;
      replay_.ledger.steps.push_back(std::move(step));
    }
    replay_.ledger.unreadable_events += recording.unreadable_events;
  }

  Replay take() && { return std::move(replay_); }

 private:
  int place_of(const std::string& choice) {
    std::vector<std::string>& known = replay_.ledger.choices;
    const auto place = std::ranges::find(known, choice) - known.begin();
    if (place == std::ssize(known)) {
      known.push_back(choice);
    }
    return static_cast<int>(place);
  }

  void classify(Ledger::Step& step, std::string_view name) const {
    const auto any_child = [&](const auto& property) {
      return std::ranges::any_of(step.children,
                                 [&](int child) { return property(replay_.ledger.steps[child]); });
    };
    const bool child_computes = any_child([](const Ledger::Step& child) { return child.computes; });
    step.computes = child_computes || !is_passive(name);
    // An overload that the catalogue lacks may only pass its call on to one that it has.
    const bool forwards = step.call < 0 && any_child([&](const Ledger::Step& child) {
                            return child.name == step.name && child.call >= 0;
                          });
    // One that computes, with no child that does, had a kernel of its own on this device.
    step.composite = (forwards || is_composite(name)) && step.computes == child_computes;
    if (step.composite && step.reason == not_in_catalogue) {
      step.reason = "a composite, with a call inside that is not replayed";
    }
  }

  /// The place of the call. Throws Skipped.
  int call_for(const RecordedCall& recorded, Choices& choices) {
    const std::vector<const Schema*> candidates = overloads_for(recorded);
    const Schema& schema = *candidates.front();
    if (candidates.size() > 1) {
      choices.insert(
          fmt::format("the overload of {} is not recorded: {}", recorded.name, schema.name));
    }
    if (!std::ranges::binary_search(overloads_, &schema)) {
      throw Skipped(std::string(not_selected));
    }
    Call call = bind_arguments(schema, recorded, choices);
    make_room_for_view(call, choices);
    const std::string text = text_of(call);
    const auto [known, fresh] = places_.try_emplace(text);
    if (fresh) {
      try {
        known->second = add_call(text);
      } catch (const Skipped& skipped) {
        known->second = skipped.what();
      }
    }
    if (const auto* const reason = std::get_if<std::string>(&known->second)) {
      throw Skipped(*reason);
    }
    return std::get<int>(known->second);
  }

  /// The call is read back from its text, which holds it to the limits of an id.
  int add_call(const std::string& text) {
    Call call;
    try {
      call = parse_id(text).call;
    } catch (const UserError&) {
      throw Skipped("too large to allocate, or an argument is beyond what a case can hold");
    }

    if (!selection_.dtypes.empty() && !selection_.dtypes.contains(dtype_of(call))) {
      throw Skipped(std::string(not_selected));
    }
    const SizedCall& sized = replay_.calls.emplace_back(size_call(call));
    replay_.ledger.calls.push_back({call.schema->name, sized.treatment});
    return static_cast<int>(replay_.calls.size()) - 1;
  }

  static constexpr std::string_view not_selected = "not selected";

  const std::vector<const Schema*>& overloads_;
  const Selection& selection_;
  Replay replay_;
  /// For the text of each call, its place or why it has none.
  std::unordered_map<std::string, std::variant<int, std::string>> places_;
};

/// These checks all make the call once and judge everything about it, so one of them is enough.
/// The most telling comes first.
std::vector<Check> checks_of_results(const Call& call) {
  const Form form = call.schema->form;
  std::vector<Check> checks;
  if (form != Form::functional) {
    checks.push_back(form == Form::out       ? Check::out
                     : form == Form::inplace ? Check::inplace
                                             : Check::alias);
  }
  if (std::ranges::any_of(call.tensors(),
                          [](const auto& slot) { return !slot.spec->geometry.is_contiguous(); })) {
    checks.push_back(Check::layout);
  }
  checks.push_back(Check::values);
  if (applies(Check::alias, *call.schema)) {
    checks.push_back(Check::alias);
  }
  return checks;
}

}  // namespace

Replay plan_replay(const std::vector<Recording>& recordings,
                   const std::vector<const Schema*>& overloads, const Selection& selection) {
  Planner planner(overloads, selection);
  for (const Recording& recording : recordings) {
    planner.add(recording);
  }
  return std::move(planner).take();
}

Replay plan_replay(const std::vector<std::string>& paths,
                   const std::vector<const Schema*>& overloads, const Selection& selection) {
  std::vector<Recording> recordings;
  recordings.reserve(paths.size());
  for (const std::string& path : paths) {
    recordings.push_back(read_trace(path));
  }
  return plan_replay(recordings, overloads, selection);
}

std::vector<Case> cases_of(const SizedCall& sized, const Selection& selection) {
  Call call = sized.call;
  // With an even seed, a tensor that is given twice is one handle.
  call.seed = hash(text_of(call), selection.seed) % 5000 * 2;
  const Schema& schema = *call.schema;
  const auto is_selected = [&](Check check) {
    return applies(check, schema) && allows(selection.checks, check);
  };
  const bool sampled = sized.cost > expensive_cost;
  std::vector<Case> cases;
  const std::vector<Check> checks = checks_of_results(call);
  if (const auto check = std::ranges::find_if(checks, is_selected); check != checks.end()) {
    cases.push_back({*check, call, sampled});
    if (std::optional<Call> whole = with_whole_values(call);
        whole && opinfo_of(schema).accumulates) {
      cases.push_back({*check, std::move(*whole), sampled});
    }
  }
  if (is_selected(Check::strides) &&
      check_record(Check::strides).admits(sized.call, Rehearsal(sized.call).meta())) {
    cases.push_back({Check::strides, call});
  }
  // The model's own backward pass is in the trace; the derivatives of that are not its concern.
  if (is_selected(Check::grad) && sized.cost <= most_cost_for_gradients &&
      !is_backward(schema.family)) {
    if (Case gradient{Check::grad, with_smooth_values(call)}; admits(gradient)) {
      cases.push_back(std::move(gradient));
    }
  }
  return cases;
}

}  // namespace assay::conformance::trace
