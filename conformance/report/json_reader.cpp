// Reads a run's JSON back. Keys that format 1 did not have from its start may be absent.
#include <algorithm>

#include "assay/conformance/plugin/capabilities.h"
#include "assay/conformance/report/defect_json.h"
#include "assay/conformance/report/json.h"
#include "assay/conformance/trace/json.h"
#include "assay/opinfo/kernels/description.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/json.h"
#include "assay/platform/names.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

constexpr std::size_t max_file_bytes = 256 << 20;
/// Small enough that no sum over the overloads, shards and endings overflows.
constexpr double max_count = 0x1p40;
constexpr double max_elements = 0x1p48;
constexpr double max_int = 0x1p30;

/// The file may come from anywhere, so its text is treated as a plug-in's is.
std::string text_of(const JsonField& field, std::string_view key) {
  return field.has(key) ? printable(field[key].text()) : "";
}

int int_of(const JsonField& field, std::string_view key) {
  return field.has(key) ? static_cast<int>(field[key].count(max_int)) : 0;
}

std::vector<JsonField> items_of(const JsonField& field, std::string_view key) {
  return field.has(key) ? field[key].items() : std::vector<JsonField>();
}

auto members_of(const JsonField& field, std::string_view key) {
  return field.has(key) ? field[key].members() : decltype(field.members())();
}

Tally to_tally(const JsonField& field) {
  Tally tally;
  for (std::size_t i = 0; i < ending_names.size(); ++i) {
    if (field.has(ending_names[i])) {
      tally[static_cast<Ending>(i)] = field[ending_names[i]].count(max_count);
    }
  }
  return tally;
}

BackendInfo to_backend(const JsonField& field) {
  BackendInfo backend{.name = printable(field["name"].text()),
                      .version = text_of(field, "version"),
                      .device = text_of(field, "device"),
                      .max_rank = int_of(field, "max_rank"),
                      .alignment = int_of(field, "alignment"),
                      .max_workers = int_of(field, "max_workers")};
  for (const JsonField& capability : items_of(field, "capabilities")) {
    backend.capabilities |= parse_capability(capability.text());
  }
  return backend;
}

/// Of a user's kernel, a report needs only the name.
const Schema* schema_named(const std::string& name) {
  const Schema* const known = find_schema(name);
  if (known != nullptr || !name.starts_with(opinfo::kernel_prefix)) {
    return known;
  }
  try {
    return &add_schema({.name = name, .family = name});
  } catch (const std::invalid_argument& error) {
    throw UserError("{}", error.what());
  }
}

OverloadReport to_overload(const JsonField& field) {
  OverloadReport report{.schema = schema_named(field["name"].text()), .tally = to_tally(field)};
  field["name"].require(report.schema != nullptr, "an overload that this Assay knows");
  if (field.has("kernel") && field["kernel"].shown() != "null") {
    report.kernel = parse_name<Kernel>("kernel", field["kernel"].text(), kernel_names);
  }
  for (const auto& [check, count] : members_of(field, "checks")) {
    report.checks[parse_check(check)] = count.count(max_count);
  }
  for (const auto& [dtype, tally] : members_of(field, "dtypes")) {
    report.dtypes[parse_dtype(dtype)] = to_tally(tally);
  }
  for (const auto& [dtype, ulps] : members_of(field, "worst_ulps")) {
    report.worst_ulps[parse_dtype(dtype)] = ulps.amount(1e31);
  }
  for (const auto& [dtype, share] : members_of(field, "worst_share")) {
    report.worst_share[parse_dtype(dtype)] = share.amount(1);
  }
  for (const auto& [dtype, elements] : members_of(field, "elements")) {
    const std::int64_t all = elements["all"].count(max_elements);
    report.elements[parse_dtype(dtype)] = {all, elements["judged"].count(static_cast<double>(all))};
  }
  for (const JsonField& term : items_of(field, "limits")) {
    report.limits.push_back(printable(term.text()));
  }
  for (const auto& [server, count] : members_of(field, "served_by")) {
    report.served_by[printable(server)] = count.count(max_count);
  }
  return report;
}

ErrorMap to_map(const JsonField& field) {
  ErrorMap map{text_of(field, "matrix"), int_of(field, "rows"), int_of(field, "columns"),
               int_of(field, "cell_rows"), int_of(field, "cell_columns")};
  for (const JsonField& row : field["cells"].items()) {
    map.cells.push_back(printable(row.text()));
  }
  return map;
}

FindingRecord to_finding(const JsonField& field) {
  FindingRecord finding{.id = printable(field["id"].text()),
                        .first_id = text_of(field, "first_id"),
                        .check = printable(field["check"].text()),
                        .cases = field["cases"].count(max_count),
                        .message = printable(field["message"].text()),
                        .flaky = field.has("flaky") && field["flaky"].flag()};
  if (field.has("symptom")) {
    finding.symptom = parse_name<Symptom>("symptom", field["symptom"].text(), symptom_names);
  }
  for (const JsonField& term : items_of(field, "when")) {
    finding.when.push_back(printable(term.text()));
  }
  for (const JsonField& dtype : items_of(field, "dtypes")) {
    finding.dtypes.push_back(parse_dtype(dtype.text()));
  }
  std::ranges::transform(items_of(field, "symptoms"), std::back_inserter(finding.defects),
                         read_defect);
  if (field.has("worst")) {
    finding.worst_id = text_of(field["worst"], "id");
    finding.worst_message = text_of(field["worst"], "message");
  }
  if (field.has("map")) {
    finding.map = to_map(field["map"]);
    finding.map_id = text_of(field["map"], "id");
  }
  return finding;
}

EntryRecord to_entry(const JsonField& field) {
  return {.line = int_of(field, "line"),
          .heading = text_of(field, "heading"),
          .reason = text_of(field, "reason"),
          .runs = field["runs"].flag(),
          .cases = field["cases"].count(max_count),
          .to_clear = field["to_clear"].count(max_count),
          .cleared = field["cleared"].count(max_count)};
}

void read_overloads(const JsonField& root, RunReport& report) {
  std::map<std::string, std::size_t> places;
  for (const JsonField& field : root["overloads"].items()) {
    report.overloads.push_back(to_overload(field));
    field["name"].require(places.emplace(field["name"].text(), places.size()).second, "unique");
  }
  for (const auto& [overload, seconds] : members_of(root, "seconds")) {
    seconds.require(places.contains(overload), "the time of one of the report's overloads");
    report.overloads[places[overload]].seconds = seconds.amount();
  }
  for (const JsonField& field : root["findings"].items()) {
    const std::string overload = field["overload"].text();
    field["overload"].require(overload.empty() || places.contains(overload),
                              "one of the report's overloads");
    (overload.empty() ? report.general : report.overloads[places[overload]].findings)
        .push_back(to_finding(field));
  }
  if (!root.has("baseline")) {
    return;
  }
  report.baseline = text_of(root["baseline"], "title");
  for (const JsonField& field : root["baseline"]["findings"].items()) {
    const auto place = places.find(field["overload"].text());
    field["overload"].require(place != places.end(), "one of the report's overloads");
    report.overloads[place->second].shared.push_back(to_finding(field));
  }
}

RunReport to_report(const JsonField& root) {
  root["format"].require(root["format"].count() == report_format,
                         "1, the only one that this version of Assay reads");
  const JsonField summary = root["summary"];
  RunReport report{.backend = to_backend(root["backend"]),
                   .backend_flags = text_of(root["backend"], "flags"),
                   .seconds = summary["seconds"].amount(),
                   .complete = !summary.has("complete") || summary["complete"].flag(),
                   .stopped_because = text_of(summary, "stopped_because")};
  for (const auto& [key, value] : members_of(root, "settings")) {
    report.settings[printable(key)] = printable(value.text());
  }
  if (root.has("shard")) {
    report.shard = {int_of(root["shard"], "index"), int_of(root["shard"], "count")};
    root["shard"].require(report.shard.index >= 1 && report.shard.index <= report.shard.count,
                          "an index from 1 to its count");
  }
  read_overloads(root, report);
  if (root.has("expectations")) {
    report.expectations_file = text_of(root["expectations"], "file");
    std::ranges::transform(root["expectations"]["entries"].items(),
                           std::back_inserter(report.entries), to_entry);
  }
  if (root.has("trace")) {
    report.trace = trace::read_ledger(root["trace"]);
  }
  const Tally stated = to_tally(summary);
  summary.require(
      stated.cases() == report.total().cases() && stated.failed == report.total().failed,
      "the sum of the overloads' counts");
  return report;
}

}  // namespace

RunReport parse_run_json(std::string_view text, std::string_view source) {
  RunReport report;
  read_json(text, source, "assay run --json",
            [&](const JsonField& root) { report = to_report(root); });
  return report;
}

RunReport read_run_json(const std::filesystem::path& path) {
  return parse_run_json(read_file(path, max_file_bytes), path.string());
}

}  // namespace assay::conformance
