// The expectations file: what it says, and how it is read and written.
#include <gmock/gmock.h>

#include <random>

#include "assay/conformance/expectations/writer.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/names.h"

namespace assay::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr const char* stored_file = ASSAY_SOURCE_DIR "/tests/conformance/data/expectations.txt";

bool excuses(const std::string& entry, std::string_view id) {
  return !parse_expectations(entry + "\nreason = known", "file")
              .covering({parse_id(id), {Symptom::values, "out[3] is 2\nsecond line"}})
              .empty();
}

TEST(Expectations, EveryPartOfAConditionMustHold) {
  constexpr std::string_view id =
      "add.out/out/0/self=float16:70/other=float16:70:vnan/out=float16:70:s2:poison";
  EXPECT_TRUE(
      excuses("[add.*out]\ncheck = layout, out\ndtype = float16\nsymptom = values\nwhen = out:gaps "
              "*:nan elements>=64\nmessage = other\nmessage = out* is 2",
              id));
  EXPECT_TRUE(excuses("[add.out]\nwhen = self:nan|other:nan !alpha:given", id));
  for (const char* entry :
       {"[add.Tensor]", "[add.out]\ncheck = values", "[add.out]\ndtype = float32",
        "[add.out]\nsymptom = crash", "[add.out]\nwhen = out:gaps self:nan",
        "[add.out]\nwhen = elements>=71", "[add.out]\nwhen = !out:noncontiguous",
        "[add.out]\nmessage = *second line"}) {
    EXPECT_FALSE(excuses(entry, id)) << entry;
  }
}

TEST(Expectations, ATermMayNameASizeAnIntegerOrAnyDtypeOfTheCall) {
  const auto holds = [](const std::string& term) {
    return excuses("[sum.dim_IntList]\nwhen = " + term,
                   "sum.dim_IntList/values/0/self=int8:2x5x3/dim=0,-1");
  };
  for (const char* term : {"self[1]=5", "self[-1]>=3", "self=5", "dim[1]=-1", "result[0]=5",
                           "rank=3", "uses=int8", "uses=int64"}) {
    EXPECT_TRUE(holds(term)) << term;
  }
  for (const char* term : {"self[0]=5", "self[-1]>=4", "self[3]>=0", "self[-4]>=0", "dim>=1",
                           "result[1]>=0", "uses=int32"}) {
    EXPECT_FALSE(holds(term)) << term;
  }
}

TEST(Expectations, AnEntryMayKeepItsCasesFromRunning) {
  const Expectations file = parse_expectations(
      "[exp]\nreason = runs\n[exp.out]\nwhen = out:gaps\nrun = no\nreason = corrupts", "file");
  const auto runs = [&](std::string_view id) { return file.forbidding(parse_id(id)) == nullptr; };
  EXPECT_TRUE(runs("exp/values/0/self=float32:3"));
  EXPECT_TRUE(runs("exp.out/out/0/self=float32:3/out=float32:3:poison"));
  EXPECT_FALSE(runs("exp.out/out/0/self=float32:3/out=float32:3:s2:poison"));
  // One of its neighbours has gaps.
  EXPECT_FALSE(runs("exp.out/repeat/0/self=float32:3/out=float32:3:poison"));
}

TEST(Expectations, AFileIsReadAsEditorsSaveIt) {
  const Expectations file = parse_expectations(
      "\xEF\xBB\xBF# known\r\nformat = 1\r\n\r\n [ exp ]  # why\r\n\tdtype\t=\tint8 # "
      "too\r\nreason = see #12,\r\nreason = and more  \r\n[ supported ]\r\nneg\t= int8,grad # new",
      "file");
  ASSERT_EQ(file.entries.size(), 1);
  EXPECT_THAT(file.entries[0].dtypes, ElementsAre(Dtype::int8));
  EXPECT_EQ(file.entries[0].reason, "see #12, and more");
  EXPECT_EQ(file.supported.at(find_schema("neg")).value.words(), "int8 grad");
  EXPECT_THAT(to_text(file), HasSubstr("# new\nneg = int8 grad\n"));
}

TEST(Expectations, AStoredFileOpensWholeAndIsWrittenBackAsItWas) {
  const Expectations file = read_expectations(stored_file);
  ASSERT_EQ(file.entries.size(), 4);
  EXPECT_EQ(file.covering({*file.entries[0].example, {Symptom::memory, "out[0] is 1"}}).size(), 1);
  EXPECT_EQ(file.entries[1].ulps, 12.5);
  EXPECT_TRUE(file.entries[2].flaky);
  EXPECT_FALSE(file.entries[3].runs);
  EXPECT_EQ(file.capabilities.value, ASSAY_CAN_STRIDED | ASSAY_CAN_MUTATE | ASSAY_CAN_AUTOGRAD);
  EXPECT_EQ(to_text(file), read_file(stored_file, 1 << 20));
}

TEST(Expectations, WritingSortsTheEntriesAndLosesNoLine) {
  const std::string sorted = read_file(stored_file, 1 << 20);
  std::vector<std::string> blocks = {""};
  for (const std::string_view line : split(sorted, '\n')) {
    line.empty() ? static_cast<void>(blocks.emplace_back())
                 : static_cast<void>((blocks.back() += line) += "\n");
  }
  std::mt19937 random(5);
  for (int round = 0; round < 20; ++round) {
    std::shuffle(blocks.begin() + 1, blocks.end(), random);
    std::string shuffled;
    for (const std::string& block : blocks) {
      shuffled += block + std::string(random() % 3, '\n');
    }
    EXPECT_EQ(to_text(parse_expectations(shuffled, "file")), sorted);
  }
}

TEST(Expectations, AnErrorGivesTheLineAndTheCause) {
  const std::vector<std::pair<std::string, std::string>> mistakes = {
      {"format = 2", "file:1: the file has format 2"},
      {"[exp]\ndtype = int8", "file:1: this entry has no `reason"},
      {"\n[epx]", "file:2: unknown operator 'epx'; did you mean 'exp'?"},
      {"[add]", "'add' is a family"},
      {"[exp", "file:1: a heading"},
      {"reason = none", "before any [OVERLOAD]"},
      {"[exp]\ndtpye = int8", "file:2: unknown key 'dtpye'; did you mean 'dtype'?"},
      {"[exp]\nwhen = self:gap", "did you mean 'gaps'?"},
      {"[exp]\nwhen = !slef:gaps", "did you mean 'self'?"},
      {"[exp]\nwhen = rank>=many", "whole number"},
      {"[exp]\nwhen = self[a]=1", "in its brackets"},
      {"[exp]\nwhen = reslut[0]=1", "did you mean 'result'?"},
      {"[exp]\nwhen = uses=half", "unknown dtype"},
      {"[exp]\ndtype =", "'dtype' has no value"},
      {"[exp]\nrun = never", "'run' is yes or no"},
      {"[exp]\nulps = 2,5", "one positive number"},
      {"[exp]\nulps = nan", "one positive number"},
      {"[exp]\nulps = 3\nrun = no\nreason = r", "drop one of them"},
      {"[exp]\nexample = neg/values/0/self=float32:1", "file:2: the example is of neg"},
      {"[exp]\nexample = 17", "is not a case id"},
      {"[supported]\nexp = flaot32", "file:2: unknown dtype 'flaot32'"},
      {"[supported]\ncapabilities = view", "did you mean 'views'?"},
  };
  for (const auto& mistake : mistakes) {
    EXPECT_THAT([&] { parse_expectations(mistake.first, "file"); },
                ThrowsMessage<UserError>(HasSubstr(mistake.second)));
  }
}

}  // namespace
}  // namespace assay::conformance
