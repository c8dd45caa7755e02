#include "assay/conformance/trace/json.h"

#include <array>
#include <nlohmann/json.hpp>

#include "assay/platform/names.h"

namespace assay::conformance::trace {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array treatment_names = {"whole", "sampled", "scaled"};
constexpr std::array standing_names = {"not_run", "unsupported", "passed", "failed"};
/// More than a trace has room for, and few enough that no count overflows.
constexpr double most_events = 0x1p50;

Json share_json(const Share& share) {
  return {{"calls", share.calls}, {"replayed", share.replayed}, {"correct", share.correct}};
}

Json step_json(const Ledger::Step& step) {
  return {{"name", step.name},
          step.call < 0 ? Json{"reason", step.reason} : Json{"call", step.call},
          {"choices", step.choices},
          {"composite", step.composite},
          {"computes", step.computes},
          {"children", step.children},
          {"roots", step.roots},
          {"unseen", step.unseen}};
}

Json ledger_json(const Ledger& ledger) {
  Json calls = Json::array();
  for (const Ledger::Call& call : ledger.calls) {
    calls.push_back({{"overload", call.overload},
                     {"treatment", treatment_names[static_cast<std::size_t>(call.treatment)]},
                     {"standing", standing_names[static_cast<std::size_t>(call.standing)]}});
  }
  Json steps = Json::array();
  for (const Ledger::Step& step : ledger.steps) {
    steps.push_back(step_json(step));
  }
  return {{"calls", std::move(calls)},
          {"choices", ledger.choices},
          {"steps", std::move(steps)},
          {"unreadable_events", ledger.unreadable_events}};
}

int place_below(std::size_t end, const JsonField& field) {
  field.require(field.count() < static_cast<std::int64_t>(end), "the place of an earlier entry");
  return static_cast<int>(field.count());
}

Ledger::Step read_step(const JsonField& field, const Ledger& ledger) {
  Ledger::Step step{
      .name = field["name"].text(),
      .call = field.has("call") ? place_below(ledger.calls.size(), field["call"]) : -1,
      .reason = field.has("call") ? "" : field["reason"].text(),
      .composite = field["composite"].flag(),
      .computes = field["computes"].flag(),
      .roots = field["roots"].count(),
      .unseen = field.has("unseen") && field["unseen"].flag()};
  for (const JsonField& choice : field["choices"].items()) {
    step.choices.push_back(place_below(ledger.choices.size(), choice));
  }
  for (const JsonField& child : field["children"].items()) {
    step.children.push_back(place_below(ledger.steps.size(), child));
  }
  return step;
}

}  // namespace

Json to_json(const std::vector<Count>& counts) {
  Json list = Json::array();
  for (const Count& count : counts) {
    Json entry = {{"name", count.name}, {"calls", count.calls}, {"reason", count.reason}};
    for (const char* key : {"name", "reason"}) {
      if (entry[key].get_ref<std::string&>().empty()) {
        entry.erase(key);
      }
    }
    list.push_back(std::move(entry));
  }
  return list;
}

Json to_json(const Ledger& ledger) {
  const Coverage coverage = coverage_of(ledger);
  Json json = share_json(coverage.all);
  json.update({{"compute", share_json(coverage.computing)},
               {"views_and_allocations", share_json(coverage.passive)},
               {"distinct", coverage.distinct},
               {"failing", to_json(coverage.failing)},
               {"missing", to_json(coverage.missing)},
               {"not_run", to_json(coverage.not_run)},
               {"skipped", to_json(coverage.skipped)},
               {"unseen", to_json(coverage.unseen)},
               {"unreadable_events", coverage.unreadable_events},
               {"sampled", to_json(coverage.sampled)},
               {"scaled", to_json(coverage.scaled)},
               {"choices", to_json(coverage.choices)}});
  json["ledger"] = ledger_json(ledger);
  return json;
}

Ledger read_ledger(const JsonField& field) {
  const JsonField stored = field["ledger"];
  Ledger ledger;
  if (stored.has("unreadable_events")) {
    ledger.unreadable_events = stored["unreadable_events"].count();
  }
  for (const JsonField& call : stored["calls"].items()) {
    ledger.calls.push_back(
        {call["overload"].text(),
         parse_name<Treatment>("treatment", call["treatment"].text(), treatment_names),
         parse_name<Standing>("standing", call["standing"].text(), standing_names)});
  }
  for (const JsonField& choice : stored["choices"].items()) {
    ledger.choices.push_back(choice.text());
  }
  std::vector<double> enclosed;
  double events = 0;
  for (const JsonField& item : stored["steps"].items()) {
    Ledger::Step step = read_step(item, ledger);
    double own = 1;
    for (const int child : step.children) {
      own += enclosed[child];
    }
    enclosed.push_back(own);
    events += own * static_cast<double>(step.roots);
    item.require(own < most_events && events < most_events, "a part of a trace of possible size");
    ledger.steps.push_back(std::move(step));
  }
  return ledger;
}

}  // namespace assay::conformance::trace
