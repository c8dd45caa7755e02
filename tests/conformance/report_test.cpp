// The JUnit and HTML forms of a report, read by an XML parser and by a browser.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "assay/conformance/report/html.h"
#include "assay/conformance/report/json.h"
#include "conformance/run_unruly.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr const char* hostile = "</script><img src=x onerror=\"document.title='owned'\"> ]]> &";

TEST(JUnit, IsWellFormedAndCountsWhatTheJsonDoes) {
  const TemporaryDirectory folder;
  const std::string xml = folder.path() / "run.xml";
  const Reported run =
      run_unruly("shouts", {"--op", "neg", "--op", "mm", "--check", "inplace", "--junit", xml});
  const Captured parsed = capture({{"python3", "-c", R"(
import sys, xml.etree.ElementTree as tree
root = tree.parse(sys.argv[1]).getroot()
print(root.get("name"), *(root.get(count) for count in ("tests", "failures", "errors")))
print(len(root.findall("*/testcase")), len(root.findall("*/*/skipped")))
print(*(test.get("name") + ": " + test[0].text for test in root.findall("*/testcase[failure]"))))",
                                    xml}});
  ASSERT_TRUE(parsed.status.ok()) << parsed.errors;
  const std::size_t overloads = run.json["overloads"].size();
  EXPECT_THAT(parsed.output,
              testing::StartsWith(fmt::format(
                  "<b>loud</b>\\x07 {0} 1 0\n{0} {1}\nneg_: ", overloads, overloads - 1)));
  EXPECT_THAT(parsed.output, HasSubstr(std::string(hostile) + " \\x1b[2J \\xff"));
  EXPECT_THAT(parsed.output, HasSubstr("assay repro neg_/"));
}

TEST(JUnit, HasTimesAndOnlyTheAttributesThatJenkinsAllows) {
  const TemporaryDirectory folder;
  const std::string xml = folder.path() / "run.xml";
  run_unruly("", {"--op", "neg", "--junit", xml});
  const Captured parsed = capture({{"python3", "-c", R"(
import sys, xml.etree.ElementTree as tree
root = tree.parse(sys.argv[1]).getroot()
for node in root, root[0], root[0][0]:
    print(*sorted(node.attrib), float(node.get("time")) > 0))",
                                    xml}});
  EXPECT_EQ(parsed.output,
            "errors failures name tests time True\n"
            "errors failures name skipped tests time True\n"
            "classname name time True\n")
      << parsed.errors;
}

TEST(Json, HasTheFiguresOfAFailure) {
  const nlohmann::json rough =
      run_unruly("rough", {"--op", "aten::neg"}).json["findings"][0]["symptoms"][0];
  EXPECT_EQ(rough["symptom"], "values");
  EXPECT_EQ(rough["wrong"], "rounding");
  EXPECT_EQ(rough["expected"], "-1");
  EXPECT_EQ(std::stof(rough["actual"].get<std::string>()), -1 - 20 * 0x1p-23F);
  EXPECT_EQ(rough["bound"], 0);
  EXPECT_EQ(rough["difference"], 20 * 0x1p-23);
  EXPECT_EQ(rough["ulps"], 20);

  const nlohmann::json refusal =
      run_unruly("shouts", {"--op", "aten::neg"}).json["findings"][0]["symptoms"][0];
  EXPECT_EQ(refusal["status"], "failed");
  EXPECT_THAT(refusal["error"], HasSubstr(hostile));
}

class Page : public testing::Test {
 protected:
  void SetUp() override {
    if (!capture({{"sh", "-c", "chromium --version"}}).status.ok()) {
      GTEST_SKIP() << "there is no chromium";
    }
  }

  /// Opens a page, runs `script` in it as the body of a function, and gives what that returns.
  static nlohmann::json evaluate(const std::string& html, const std::string& script) {
    const TemporaryDirectory folder;
    write_file(folder.path() / "page.html", html + R"(<script>
      const all = (selector) => [...document.querySelectorAll(selector)];
      const texts = (selector) => all(selector).map((node) => node.textContent);
      const set = (id, value) => {
        byId(id).value = value;
        byId(id).dispatchEvent(new Event("input", {bubbles: true}));
      };
      const answer = JSON.stringify((() => {)" + script +
                                                R"(})()).replace(/[<>&]/g,
        (c) => "\\u00" + c.charCodeAt(0).toString(16));
      document.documentElement.innerHTML = "";
      document.body.textContent = answer;</script>)");
    const Captured shown = capture({{"chromium", "--headless", "--no-sandbox", "--disable-gpu",
                                     "--disable-background-networking",
                                     "--user-data-dir=" + (folder.path() / "profile").string(),
                                     "--dump-dom", folder.path() / "page.html"}},
                                   120);
    const std::size_t start = shown.output.find("<body>") + 6;
    return nlohmann::json::parse(shown.output.substr(start, shown.output.rfind("</body>") - start));
  }
};

TEST_F(Page, ShowsAPluginsMessageAsTextAndNeedsNoOtherFile) {
  const TemporaryDirectory folder;
  run_unruly("shouts",
             {"--op", "aten::neg", "--check", "values", "--html", folder.path() / "run.html"});
  const std::string html = read_file(folder.path() / "run.html", 1 << 24);
  EXPECT_THAT(html, Not(HasSubstr("<img")));
  const nlohmann::json seen = evaluate(html, R"(return {
    title: byId("title").textContent,
    foreign: all("img, b b, link, [src]").length,
    message: texts("#findings pre")[0],
    repro: texts(".repro")[0]})");
  EXPECT_THAT(seen["title"], HasSubstr("<b>loud</b>"));
  EXPECT_EQ(seen["foreign"], 0);
  EXPECT_THAT(seen["message"], HasSubstr(hostile));
  EXPECT_THAT(seen["repro"], HasSubstr("assay repro neg/values/0/self=float32:1:v1"));
}

TEST_F(Page, TheBoardHasEachRunsFiguresFaultsAndFamiliesAsText) {
  const TemporaryDirectory folder;
  const std::string loud = folder.path() / "loud.json";
  const std::string sound = folder.path() / "<i>sound.json";
  const std::string page = folder.path() / "board.html";
  write_file(loud, run_unruly("shouts", {"--op", "aten::neg", "--check", "values"}).json.dump());
  capture({{ASSAY_COMMAND, "run", "--backend", "cpu", "--op", "aten::neg", "--op", "aten::abs",
            "--level", "smoke", "--json", sound}});
  const Captured board = capture({{ASSAY_COMMAND, "board", loud, sound, "--html", page}});
  EXPECT_TRUE(board.status.ok()) << board.errors;
  EXPECT_THAT(
      board.output,
      HasSubstr(R"(| \<i\>sound | reference 0.1.0 on cpu | smoke | 2 of 2 | 2 of 2 | 2 |)"));
  const nlohmann::json seen = evaluate(read_file(page, 1 << 24), R"(return {
    names: texts("#figures tbody th"),
    foreign: all("img, i, b, link, [src]").length,
    faults: texts("#worst pre")[0],
    cells: texts("#matrix tbody td")})");
  EXPECT_EQ(seen["names"], nlohmann::json::array({"loud", "<i>sound"}));
  EXPECT_EQ(seen["foreign"], 0);
  EXPECT_THAT(seen["faults"], HasSubstr(hostile));
  EXPECT_EQ(seen["cells"], nlohmann::json::array({"", "✓ 1 of 1", "✗ 0 of 1", "✓ 1 of 1"}));
  EXPECT_EQ(capture({{ASSAY_COMMAND, "board", loud, "--html", loud}}).status.code, 2);
}

/// Every overload, each with five findings; `mm` crashes too, and `exp` is the least precise.
RunReport large_report() {
  RunReport report{.backend = {"large", "1", "cpu"}};
  for (const Schema& schema : schemas()) {
    OverloadReport& overload = report.overloads.emplace_back(
        OverloadReport{.schema = &schema,
                       .kernel = schema.name == "neg" ? Kernel::fallback : Kernel::native,
                       .tally = {.passed = 10, .failed = 5},
                       .dtypes = {{Dtype::float32, {.passed = 10}}, {Dtype::int8, {.failed = 5}}},
                       .checks = {{Check::values, 15}},
                       .worst_ulps = {{Dtype::float32, schema.name == "exp" ? 900 : 0.5}},
                       .worst_share = {{Dtype::float32, schema.name == "exp" ? 0.9 : 0.1}}});
    for (int i = 0; i < 5; ++i) {
      overload.findings.push_back(
          {.id = schema.name + "/values/0",
           .check = "values",
           .symptom = schema.name == "mm" && i == 4 ? Symptom::crash : Symptom::values,
           .message = fmt::format("fault {} of {}.\ndetails", i, schema.name),
           .when = {fmt::format("rank>={}", i)},
           .dtypes = {Dtype::int8}});
    }
  }
  return report;
}

TEST_F(Page, LeadsWithWhatOrdinaryCallsMeetAndDrawsTheMap) {
  const auto overload = [](const char* name, FindingRecord finding) {
    finding.id = std::string(name) + "/values/0";
    finding.check = "values";
    finding.dtypes = {Dtype::float32};
    return OverloadReport{
        .schema = find_schema(name), .tally = {.failed = 1}, .findings = {finding}};
  };
  const ErrorMap map = {"result", 8, 12, 4, 4, {"..#", ".+#"}};
  RunReport report{.backend = {"mine", "1", "cpu"}};
  report.overloads = {overload("neg", {.symptom = Symptom::crash, .when = {"self:empty"}}),
                      overload("mm", {.when = {"K>=65"}, .map = map}),
                      overload("mm.out", {.when = {"K>=65"}})};
  // Through the JSON, as `assay merge` makes a page.
  const nlohmann::json seen =
      evaluate(run_html(parse_run_json(run_json(report), "a test")), R"(return {
    first: texts("#first li"), cells: all(".map span").map((cell) => cell.className)})");
  ASSERT_EQ(seen["first"].size(), 2);
  EXPECT_THAT(seen["first"][0], HasSubstr("of mm, mm.out"));
  EXPECT_EQ(seen["cells"].dump(), R"(["passed","passed","wrong","passed","expected","wrong"])");
}

TEST_F(Page, RanksSearchesAndFiltersThousandsOfFindings) {
  const nlohmann::json seen = evaluate(run_html(large_report()), R"(
    const rows = () => all("#matrix tbody tr").length;
    const seen = {verdict: byId("verdict").textContent, first: texts("#first li")[0], rows: rows(),
                  drawn: all("details").length, bar: texts(".bar-row")[0],
                  cells: all("#matrix tbody tr:first-child td").map((cell) => cell.className)};
    byId("more").click();
    seen.more = all("details").length;
    set("search", "FAULT 2 of cumsum.out");
    seen.searched = [texts("#matrix tbody th"), texts("summary code")];
    set("search", "");
    set("kernel", "fallback");
    seen.fallbacks = texts("#matrix tbody th");
    set("kernel", "");
    set("status", "failed");
    set("dtype", "float32");
    seen.failingInFloat32 = rows() + all("details").length;
    all("#first a")[0].click();
    seen.followed = texts("details[open] pre")[0];
    return seen;)");
  const auto thousands = [](std::size_t n) { return fmt::format("{},{:03}", n / 1000, n % 1000); };
  EXPECT_EQ(seen["verdict"],
            fmt::format("{} findings in {} overloads", thousands(5 * schemas().size()),
                        thousands(schemas().size())));
  EXPECT_THAT(seen["first"], HasSubstr("crashmm fault 4"));
  EXPECT_EQ(seen["rows"], schemas().size());
  EXPECT_EQ(seen["cells"][3], "failed");
  EXPECT_EQ(seen["cells"][9], "passed");
  EXPECT_EQ(seen["bar"], "exp90%");
  EXPECT_EQ(seen["drawn"], 50);
  EXPECT_EQ(seen["more"], 100);
  EXPECT_EQ(seen["searched"].dump(), R"([["cumsum.out"],["cumsum.out"]])");
  EXPECT_EQ(seen["fallbacks"].dump(), R"(["neg"])");
  EXPECT_EQ(seen["failingInFloat32"], 0);
  EXPECT_EQ(seen["followed"], "fault 4 of mm.\ndetails");
}

}  // namespace
}  // namespace assay::conformance
