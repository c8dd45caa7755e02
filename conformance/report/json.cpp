#include "assay/conformance/report/json.h"

#include <nlohmann/json.hpp>

#include "assay/conformance/report/text.h"

namespace assay::conformance {
namespace {

using Json = nlohmann::ordered_json;

constexpr int format_version = 1;

/// A plug-in's messages need not be valid UTF-8.
std::string dump(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

template <class Dtypes>
Json names_of(const Dtypes& dtypes) {
  Json names = Json::array();
  for (const Dtype dtype : dtypes) {
    names.push_back(name(dtype));
  }
  return names;
}

Json to_json(const Tally& tally) {
  return {{"passed", tally.passed},
          {"failed", tally.failed},
          {"expected", tally.expected},
          {"unsupported", tally.unsupported},
          {"not_run", tally.not_run}};
}

Json to_json(const OverloadReport& report) {
  Json entry = {{"name", report.schema->name}};
  entry.update(to_json(report.tally));
  entry["checks"] = Json::object();
  for (const auto& [check, count] : report.checks) {
    entry["checks"][std::string(name(check))] = count;
  }
  entry["worst_ulps"] = Json::object();
  for (const auto& [dtype, ulps] : report.worst_ulps) {
    entry["worst_ulps"][std::string(name(dtype))] = std::round(ulps * 100.0) / 100;
  }
  return entry;
}

Json to_json(const Finding& finding) {
  const auto& [item, failure] = finding.smallest;
  return {{"id", to_id(item)},
          {"overload", item.call.schema->name},
          {"check", name(item.check)},
          {"outcome", outcome_of(failure.symptom)},
          {"cases", finding.cases},
          {"message", message_of(finding)},
          {"first_id", finding.first_id},
          {"symptom", name(failure.symptom)},
          {"when", terms_of(finding.condition)},
          {"dtypes", names_of(finding.dtypes)}};
}

}  // namespace

std::string run_json(const RunReport& report) {
  const BackendInfo& backend = report.backend;
  Json summary = {{"cases", report.total().cases()}};
  summary.update(to_json(report.total()));
  summary["seconds"] = report.seconds;
  summary["complete"] = report.complete;

  Json overloads = Json::array();
  Json findings = Json::array();
  if (!report.preflight_failure.empty()) {
    findings.push_back({{"id", "preflight"},
                        {"overload", ""},
                        {"check", "preflight"},
                        {"outcome", "wrong"},
                        {"cases", 1},
                        {"message", report.preflight_failure}});
  }
  for (const OverloadReport& overload : report.overloads) {
    overloads.push_back(to_json(overload));
    for (const Finding& finding : overload.findings) {
      findings.push_back(to_json(finding));
    }
  }
  return dump({{"format", format_version},
               {"backend",
                {{"name", backend.name},
                 {"version", backend.version},
                 {"device", backend.device},
                 {"capabilities", capability_names(backend)},
                 {"max_rank", backend.max_rank},
                 {"alignment", backend.alignment},
                 {"max_workers", backend.max_workers}}},
               {"summary", summary},
               {"overloads", overloads},
               {"findings", findings}});
}

std::string list_json(const std::vector<std::vector<Dtype>>& dtypes) {
  Json overloads = Json::array();
  for (const Schema& schema : schemas()) {
    overloads.push_back({{"name", schema.name},
                         {"family", schema.family},
                         {"schema", schema.text},
                         {"core", schema.core},
                         {"dtypes", names_of(dtypes[overloads.size()])}});
  }
  return dump({{"format", format_version}, {"overloads", overloads}});
}

}  // namespace assay::conformance
