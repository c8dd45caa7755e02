#include "assay/conformance/expectations/excuses.h"

#include <algorithm>

#include "assay/conformance/cases/scope.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::conformance {
namespace {

constexpr int random_draws = 12;

bool has_derivative(const Schema& schema, Check order, const Offer& offer, Worker& worker) {
  return std::ranges::any_of(offer.dtypes, [&](Dtype dtype) {
    const Case item{order, opinfo::plain_call(schema, dtype).value()};
    if (!admits(item)) {
      return false;
    }
    const Outcome outcome = worker.judge(to_id(item)).outcome;
    return outcome == Outcome::passed || outcome == Outcome::failed;
  });
}

/// To select nothing is to select all.
template <class T>
std::set<T> lost(std::set<T> promised, const std::set<T>& offered, const std::set<T>& selected) {
  std::erase_if(promised, [&](T item) {
    return offered.contains(item) || (!selected.empty() && !selected.contains(item));
  });
  return promised;
}

}  // namespace

Verdict judge_thoroughly(Worker& worker, const Case& item) {
  const std::string id = to_id(item);
  Verdict verdict = worker.judge(id);
  for (int draws = opinfo::opinfo_of(*item.call.schema).random ? random_draws : 1;
       --draws > 0 && verdict.outcome == Outcome::passed;) {
    verdict = worker.judge(id);
  }
  return verdict;
}

std::vector<const Expectation*> excuses_for(Failed& failed, const Expectations& expectations,
                                            Worker& worker) {
  std::vector<const Expectation*> entries = expectations.covering(failed);
  const auto loosens = [](const Expectation* entry) { return entry->ulps > 0; };
  const Symptom symptom = failed.failure.symptom;
  if ((symptom == Symptom::values || symptom == Symptom::gradient) &&
      std::ranges::any_of(entries, loosens)) {
    const double ulps = std::ranges::max(entries, {}, &Expectation::ulps)->ulps;
    Verdict loosely = worker.judge(to_id(failed.item), {.ulps = ulps});
    if (loosely.outcome != Outcome::failed) {
      return entries;
    }
    failed.failure = std::move(loosely.failure);
    entries = expectations.covering(failed);
  }
  std::erase_if(entries, loosens);
  return entries;
}

Offer offer_of(const Schema& schema, Worker& worker) {
  const std::vector<Dtype> dtypes = worker.dtypes(schema);
  Offer offer{{dtypes.begin(), dtypes.end()}};
  for (const Check order : {Check::grad, Check::gradgrad}) {
    if (has_derivative(schema, order, offer, worker)) {
      offer.derivatives.insert(order);
    }
  }
  return offer;
}

Offer lost_support(const Offer& promised, const Offer& offered, const Selection& selection) {
  return {lost(promised.dtypes, offered.dtypes, selection.dtypes),
          lost(promised.derivatives, offered.derivatives, selection.checks)};
}

}  // namespace assay::conformance
