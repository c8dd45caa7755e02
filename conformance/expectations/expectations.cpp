#include "assay/conformance/expectations/expectations.h"

#include <algorithm>

#include "assay/conformance/cases/variations.h"
#include "assay/conformance/expectations/terms.h"
#include "assay/opinfo/opinfo.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

template <class T>
bool allows(const std::set<T>& set, T value) {
  return set.empty() || set.contains(value);
}

/// Whether a case meets all of an entry's condition that is about its call. `features` are those of
/// the case, and are worked out when an entry first needs them.
bool covers(const Expectation& entry, const Case& item, std::optional<Features>& features) {
  if (!entry.overloads.contains(item.call.schema) ||
      !allows(entry.dtypes, opinfo::dtype_of(item.call))) {
    return false;
  }
  if (!features && !entry.when.empty()) {
    features = features_of(item);
  }
  return std::ranges::all_of(
      entry.when, [&](const std::string& term) { return holds(term, item.call, *features); });
}

bool covers(const Expectation& entry, const Failure& failure) {
  const std::string first_line = failure.message.substr(0, failure.message.find('\n'));
  const auto matches = [&](const std::string& glob) { return glob_match(glob, first_line); };
  return allows(entry.symptoms, failure.symptom) &&
         (entry.messages.empty() || std::ranges::any_of(entry.messages, matches));
}

}  // namespace

std::string Offer::words() const {
  std::string text;
  for (const Dtype dtype : dtypes) {
    (text += text.empty() ? "" : " ") += name(dtype);
  }
  for (const Check derivative : derivatives) {
    (text += text.empty() ? "" : " ") += name(derivative);
  }
  return text;
}

std::vector<const Expectation*> Expectations::covering(const Failed& failed) const {
  const Case culprit = culprit_of(failed);
  std::optional<Features> features;
  std::vector<const Expectation*> found;
  for (const Expectation& entry : entries) {
    if ((allows(entry.checks, failed.item.check) || allows(entry.checks, culprit.check)) &&
        covers(entry, failed.failure) && covers(entry, culprit, features)) {
      found.push_back(&entry);
    }
  }
  return found;
}

const Expectation* Expectations::forbidding(const Case& item) const {
  std::optional<Features> features;
  for (const Expectation& entry : entries) {
    if (entry.runs || !entry.overloads.contains(item.call.schema)) {
      continue;
    }
    const auto is_covered = [&](const opinfo::Call& call) {
      std::optional<Features> own;
      return covers(entry, {Check::values, call}, own);
    };
    if ((allows(entry.checks, item.check) && covers(entry, item, features)) ||
        (item.check == Check::repeat && allows(entry.checks, Check::values) &&
         std::ranges::any_of(repeat_sequence(item.call), is_covered))) {
      return &entry;
    }
  }
  return nullptr;
}

}  // namespace assay::conformance
