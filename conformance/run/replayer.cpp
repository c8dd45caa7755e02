#include "assay/conformance/run/replayer.h"

#include <algorithm>

namespace assay::conformance::trace {
namespace {

/// An expected failure keeps a run green, but the model still gets a wrong result.
Standing standing_of(Ending ending) {
  switch (ending) {
    case Ending::passed:
      return Standing::passed;
    case Ending::failed:
    case Ending::expected:
      return Standing::failed;
    case Ending::unsupported:
      return Standing::unsupported;
    default:
      return Standing::not_run;
  }
}

}  // namespace

Replayer::Replayer(const std::vector<std::string>& paths, RunSettings& settings)
    : replay_(plan_replay(paths, settings.overloads, settings.selection)) {
  for (int place = 0; place < std::ssize(replay_.calls); ++place) {
    overloads_[replay_.calls[place].call.schema].calls.push_back(place);
  }
  std::erase_if(settings.overloads,
                [this](const Schema* schema) { return !overloads_.contains(schema); });
  settings.cases = std::bind_front(&Replayer::visit_cases, this);
  settings.on_ending = std::bind_front(&Replayer::note, this);
}

void Replayer::visit_cases(const Schema& schema, const Selection& selection,
                           const std::function<bool(Case)>& visit) {
  Overload& overload = overloads_.at(&schema);
  for (const int place : overload.calls) {
    for (Case& item : cases_of(replay_.calls[place], selection)) {
      overload.calls_by_id.emplace(to_id(item), place);
      if (!visit(std::move(item))) {
        return;
      }
    }
  }
}

void Replayer::note(const Case& item, Ending ending) {
  // Two calls may have been scaled down to the same one.
  const auto [first, end] = overloads_.at(item.call.schema).calls_by_id.equal_range(to_id(item));
  for (const auto& [id, place] : std::ranges::subrange(first, end)) {
    Standing& standing = replay_.ledger.calls[place].standing;
    standing = std::max(standing, standing_of(ending));
  }
}

}  // namespace assay::conformance::trace
