#include "assay/conformance/report/junit.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

#include "assay/conformance/report/text.h"
#include "assay/platform/terminal.h"

namespace assay::conformance {
namespace {

struct Test {
  enum class Result : std::uint8_t { passed, failure, error, skipped };

  std::string name;
  Result result = Result::passed;
  std::string details;  ///< Its first line is the message.
  double seconds = 0;
};

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char c : printable(text)) {
    const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    xml += special ? fmt::format("&#{};", static_cast<int>(c)) : std::string(1, c);
  }
  return xml;
}

/// Most readers show one failure for a test, so that holds all of an overload's findings.
Test test_of(const OverloadReport& overload, const RunReport& report) {
  Test test{.name = overload.schema->name, .seconds = overload.seconds};
  for (const FindingRecord& finding : overload.findings) {
    test.result = Test::Result::failure;
    test.details += (test.details.empty() ? "" : "\n\n") + details_of(finding, report);
  }
  if (overload.findings.empty() && overload.tally.passed == 0) {
    test.result = Test::Result::skipped;
    test.details = overload.tally.cases() == 0 ? "no case was selected" : describe(overload.tally);
  }
  return test;
}

std::vector<Test> general_tests(const RunReport& report) {
  std::vector<Test> tests;
  tests.reserve(report.general.size());
  for (const FindingRecord& finding : report.general) {
    tests.push_back({finding.check, Test::Result::failure, finding.message});
  }
  for (const EntryRecord& entry : report.entries) {
    if (entry.is_stale()) {
      tests.push_back({fmt::format("expectation at line {}", entry.line), Test::Result::failure,
                       describe_stale(entry, report)});
    }
  }
  if (!report.complete) {
    tests.push_back({"complete", Test::Result::error, report.stopped_because});
  }
  return tests;
}

std::ptrdiff_t count(const std::vector<Test>& tests, Test::Result result) {
  return std::ranges::count(tests, result, &Test::result);
}

/// The attributes that <testsuites> has too. Jenkins' schema allows no `skipped` there.
std::string counts_of(const std::vector<Test>& tests, double seconds) {
  return fmt::format(R"(tests="{}" failures="{}" errors="{}" time="{:.3f}")", tests.size(),
                     count(tests, Test::Result::failure), count(tests, Test::Result::error),
                     seconds);
}

std::string to_xml(const Test& test, std::string_view suite) {
  const std::string start = fmt::format(R"(    <testcase classname="{}" name="{}" time="{:.3f}")",
                                        suite, escaped(test.name), test.seconds);
  if (test.result == Test::Result::passed) {
    return start + "/>\n";
  }
  constexpr std::array elements = {"", "failure", "error", "skipped"};
  return fmt::format("{0}>\n      <{1} message=\"{2}\">{3}</{1}>\n    </testcase>\n", start,
                     elements[static_cast<std::size_t>(test.result)],
                     escaped(test.details.substr(0, test.details.find('\n'))),
                     test.result == Test::Result::skipped ? "" : escaped(test.details));
}

}  // namespace

std::string run_junit(const RunReport& report) {
  std::map<std::string, std::vector<Test>> suites;
  if (std::vector<Test> general = general_tests(report); !general.empty()) {
    suites["assay"] = std::move(general);
  }
  for (const OverloadReport& overload : report.overloads) {
    suites[overload.schema->family].push_back(test_of(overload, report));
  }
  std::vector<Test> all;
  std::string body;
  for (const auto& [suite, tests] : suites) {
    const double seconds = std::transform_reduce(tests.begin(), tests.end(), 0.0, std::plus(),
                                                 std::mem_fn(&Test::seconds));
    body += fmt::format("  <testsuite name=\"{}\" {} skipped=\"{}\">\n", suite,
                        counts_of(tests, seconds), count(tests, Test::Result::skipped));
    for (const Test& test : tests) {
      body += to_xml(test, suite);
    }
    body += "  </testsuite>\n";
    all.insert(all.end(), tests.begin(), tests.end());
  }
  return fmt::format(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
      "<testsuites name=\"{}\" {}>\n{}</testsuites>\n",
      escaped(report.backend.name), counts_of(all, report.seconds), body);
}

}  // namespace assay::conformance
