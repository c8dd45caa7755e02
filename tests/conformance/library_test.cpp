// The suite as a library: no command is started, and nothing is parsed but what a test asks for.
#include <gmock/gmock.h>

#include "assay/conformance/run/run.h"
#include "assay/opinfo/registry/registry.h"
#include "assay/opinfo/samples/draw.h"
#include "assay/platform/files.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;

const AssayPlugin& reference() { return *load_plugin(ASSAY_CPU); }

RunSettings smoke_of(const std::vector<std::string>& globs) {
  return {.selection = {.level = Level::smoke}, .overloads = select_overloads(globs)};
}

auto refusal_with(const std::string& words) {
  return testing::ThrowsMessage<UserError>(HasSubstr(words));
}

TEST(Library, GivesTheSameReportInThisProcessAsInWorkers) {
  RunSettings settings = smoke_of({"exp", "gather"});
  settings.worker = {.installation = own_installation(), .backend = {"cpu"}};
  settings.jobs = 2;
  const RunReport in_workers = run(settings).report;
  settings.worker = {.in_process = &reference()};
  const RunReport in_process = run(settings).report;

  EXPECT_TRUE(in_process.is_green());
  EXPECT_GT(in_process.total().passed, 1000);
  ASSERT_EQ(in_process.overloads.size(), in_workers.overloads.size());
  for (std::size_t i = 0; i < in_process.overloads.size(); ++i) {
    EXPECT_EQ(in_process.overloads[i].checks, in_workers.overloads[i].checks);
    EXPECT_EQ(in_process.overloads[i].worst_ulps, in_workers.overloads[i].worst_ulps);
  }
}

TEST(Library, LooksForItsResourcesUnderTheRootThatItIsGiven) {
  RunSettings settings = smoke_of({"aten::exp"});
  const TemporaryDirectory root;
  settings.worker = {.installation = {root.path()}, .backend = {"cpu"}};
  EXPECT_THAT([&] { run(settings); }, refusal_with("built without the cpu backend"));

  std::filesystem::create_directory_symlink(own_installation().root / "lib", root.path() / "lib");
  EXPECT_GT(run(settings).report.total().passed, 100);
}

/// The reference, whose `neg` serves as `opposite`, but gives `abs` past 20 elements.
AssayPlugin with_opposite() {
  AssayPlugin table = reference();
  table.lookup = [](AssayBackend* backend, const char* name, const AssayOperator** op) {
    return reference().lookup(backend, name == std::string_view("opposite") ? "neg" : name, op);
  };
  table.call = [](AssayBackend* backend, const AssayOperator* op, const AssayValue* arguments,
                  std::size_t count, const AssayValue** results, std::size_t* result_count) {
    AssayTensorInfo self = {.struct_size = sizeof self};
    reference().describe(backend, arguments[0].as.tensor, &self);
    if (opinfo::count_of({self.sizes, self.sizes + self.rank}) > 20) {
      reference().lookup(backend, "abs", &op);
    }
    return reference().call(backend, op, arguments, count, results, result_count);
  };
  return table;
}

opinfo::OpInfo opposite() {
  using namespace opinfo;
  return {.dtypes = dtypes::floating,
          .draw = [](Draw& draw) { draw.tensor("self", draw.shape()); },
          .meta = [](const Arguments& arguments) -> Meta { return like(arguments.tensor("self")); },
          .eval = [](const Arguments& arguments, const Meta& meta) -> Expected {
            return map(meta.dtype(), arguments.tensor("self"), [](const Number& x) { return -x; });
          },
          .pointwise = true};
}

/// The registry lasts as long as the process, so the other tests would see what this one adds.
void register_and_judge() {
  opinfo::register_operator("opposite(Tensor self) -> Tensor", opposite());
  RunSettings settings = smoke_of({"opposite"});
  settings.selection.checks = {Check::values};
  settings.worker = {.installation = own_installation(), .backend = {"cpu"}};
  EXPECT_THAT([&] { run(settings); }, refusal_with("registered in this process only"));

  const AssayPlugin table = with_opposite();
  settings.worker.in_process = &table;
  const OverloadReport report = run(settings).report.overloads.at(0);
  EXPECT_GT(report.tally.passed, 20);
  ASSERT_EQ(report.findings.size(), 1);
  const FindingRecord& finding = report.findings.front();
  EXPECT_EQ(finding.symptom, Symptom::values);
  EXPECT_EQ(parse_id(finding.id).call.tensors().front().spec->geometry.count(), 21) << finding.id;
}

TEST(Library, GivesAShrunkFindingForAnOperatorThatIsRegisteredAtRunTime) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT((register_and_judge(), std::exit(HasFailure() ? 1 : 0)), testing::ExitedWithCode(0),
              "");
}

TEST(Library, RefusesToRegisterWhatIsMalformedIncompleteOrTaken) {
  const auto registering = [](const char* schema, const opinfo::OpInfo& info) {
    return [=] { opinfo::register_operator(schema, info); };
  };
  const std::size_t before = schemas().size();
  EXPECT_THAT(registering("mine(Tensr self) -> Tensor", opposite()), refusal_with("column"));
  EXPECT_THAT(registering("mine(Tensor self) -> Tensor", {}), refusal_with("`draw`"));
  EXPECT_THAT(registering("add(Tensor self) -> Tensor", opposite()), refusal_with("already"));
  EXPECT_THAT(registering("exp_(Tensor self) -> Tensor", opposite()), refusal_with("already"));
  EXPECT_EQ(schemas().size(), before);
}

}  // namespace
}  // namespace assay::conformance
