#include "assay/conformance/judge/evidence.h"

#include <algorithm>

#include "assay/conformance/judge/support.h"

namespace assay::conformance {
namespace {

constexpr int most_defects_of_a_kind = 6;

bool is_same_kind(const Defect& a, const Defect& b) {
  const auto* const ours = std::get_if<WrongElements>(&a.detail);
  const auto* const theirs = std::get_if<WrongElements>(&b.detail);
  if (ours != nullptr && theirs != nullptr) {
    return a.symptom == b.symptom && ours->kind == theirs->kind &&
           ours->expected_is_finite == theirs->expected_is_finite;
  }
  return a.symptom == b.symptom && a.detail.index() == b.detail.index();
}

}  // namespace

void Evidence::add(Defect defect) {
  const auto is_alike = [&](const Defect& other) { return is_same_kind(defect, other); };
  if (std::ranges::count_if(failure.defects, is_alike) < most_defects_of_a_kind &&
      std::ranges::count(failure.defects, defect) == 0) {
    failure.defects.push_back(std::move(defect));
  }
}

void Evidence::add(std::vector<Defect> defects) {
  for (Defect& defect : defects) {
    add(std::move(defect));
  }
}

void Evidence::attempt(const std::function<void()>& part) {
  try {
    part();
  } catch (const Defect& defect) {
    add(defect);
  }
}

Verdict verdict_of(const std::function<void(Evidence&)>& check, double further_ulps) {
  Evidence evidence{further_ulps};
  Verdict verdict;
  try {
    evidence.attempt([&] { check(evidence); });
  } catch (const BackendError& error) {
    evidence.add(refusal_of(error));
  } catch (const Undeclared& missing) {
    verdict.outcome = Outcome::unsupported;
    verdict.undeclared = missing.what;
  } catch (const NoReference& missing) {
    verdict.outcome = Outcome::no_reference;
    verdict.undeclared = missing.why;
  } catch (const opinfo::TooLarge&) {
    verdict.outcome = Outcome::inapplicable;
  } catch (const opinfo::Unspecified&) {
    verdict.outcome = Outcome::inapplicable;
  }
  verdict.elements = evidence.elements;
  if (!evidence.is_clean()) {
    verdict.outcome = Outcome::failed;
    verdict.failure = std::move(evidence.failure);
  } else if (verdict.outcome == Outcome::passed && evidence.reports_error) {
    verdict.error = evidence.worst;
  }
  return verdict;
}

}  // namespace assay::conformance
