#include "faults/score.h"

#include <nlohmann/json.hpp>

#include "assay/platform/files.h"
#include "assay/platform/process.h"

namespace assay::faults {

Report run_assay(const std::vector<std::string>& arguments) {
  const TemporaryDirectory folder;
  const std::filesystem::path file = folder.path() / "run.json";
  Command command = {.words = {ASSAY_PROGRAM, "run", "--json", file},
                     .directory = ASSAY_SOURCE_DIR "/tests/backend/torch"};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  const Captured run = capture(command);

  Report report = {.exit_code = run.status.code,
                   .log = run.status.describe() + "\n" + run.output + run.errors};
  if (std::filesystem::exists(file)) {
    const nlohmann::json json = nlohmann::json::parse(read_file(file, 1 << 28));
    report.passed = json.at("summary").at("passed");
    report.not_run = json.at("summary").at("not_run");
    for (const nlohmann::json& finding : json.at("findings")) {
      report.findings.push_back({finding.at("overload"), finding.at("check"), finding.at("outcome"),
                                 finding.at("message"), finding.at("dtypes")});
    }
  }
  return report;
}

Report run_with(const Fault& fault, std::vector<std::string> arguments) {
  arguments.insert(arguments.end(), {"--backend", FAULTY_PLUGIN, "-o", "fault=" + fault.name,
                                     "--op", fault.family()});
  return run_assay(arguments);
}

testing::AssertionResult is_caught(const Fault& fault, const Report& report) {
  if (report.exit_code != 1 || report.findings.empty()) {
    return testing::AssertionFailure() << fault.name << " was missed: " << report.log;
  }
  for (const Finding& finding : report.findings) {
    if (!fault.lives_in(finding.overload)) {
      return testing::AssertionFailure()
             << fault.name << " was blamed on " << finding.overload << ": " << report.log;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult is_clean(const Report& report) {
  if (report.exit_code != 0 || !report.findings.empty() || report.passed == 0) {
    return testing::AssertionFailure() << "a false alarm: " << report.log;
  }
  return testing::AssertionSuccess();
}

}  // namespace assay::faults
