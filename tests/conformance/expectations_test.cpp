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

bool covers(const Expectation& entry, const Case& item, const Defect& defect) {
  const Features features = features_of(item);
  return entry.matches(item, features) && entry.covers(defect, {{defect}}, features);
}

bool excuses(const std::string& entry, std::string_view id,
             const Defect& defect = broken_rule(Symptom::values, "out[3] is 2\nsecond line")) {
  return covers(parse_expectations(entry + "\nreason = known", "file").entries.front(),
                parse_id(id), defect);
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
  for (const char* term :
       {"self[1]=5", "self[-1]>=3", "self=5", "dim[1]=-1", "result[0]=5", "rank=3", "elements%8=6",
        "self[1]%5=0", "rank<=3", "uses=int8", "uses=int64"}) {
    EXPECT_TRUE(holds(term)) << term;
  }
  for (const char* term : {"self[0]=5", "self[-1]>=4", "self[3]>=0", "self[-4]>=0", "dim>=1",
                           "result[1]>=0", "elements%8=7", "self[1]<=4", "uses=int32"}) {
    EXPECT_FALSE(holds(term)) << term;
  }
}

TEST(Expectations, AnEntryPinsTheKindOfFailure) {
  constexpr std::string_view id = "exp/values/0/self=float32:3";
  const auto wrong = [](Wrongness kind) {
    return Defect{Symptom::values, "the result", WrongElements{.kind = kind}};
  };
  EXPECT_TRUE(excuses("[exp]\nwrong = rounding", id, wrong(Wrongness::rounding)));
  EXPECT_FALSE(excuses("[exp]\nwrong = rounding", id, wrong(Wrongness::gross)));
  EXPECT_TRUE(excuses("[exp]\nwrong = gross", id, wrong(Wrongness::rounding)));
  EXPECT_FALSE(excuses("[exp]\nwrong = gross", id, wrong(Wrongness::non_finite)));
  EXPECT_FALSE(excuses("[exp]\nwrong = non-finite", id, wrong(Wrongness::gross)));

  const Defect refusal{Symptom::refused, "", WrongStatus{ASSAY_FAILED, "no 3 lanes\nat line 5"}};
  EXPECT_TRUE(excuses("[exp]\nerror = other\nerror = no * lanes", id, refusal));
  EXPECT_FALSE(excuses("[exp]\nerror = *line 5", id, refusal));

  const Defect crash{Symptom::crash, "", LostProcess{"SIGABRT", "it died"}};
  EXPECT_TRUE(excuses("[exp]\nsignal = SIGSEGV SIGABRT", id, crash));
  EXPECT_FALSE(excuses("[exp]\nsignal = SIGSEGV", id, crash));

  EXPECT_FALSE(excuses("[exp]\nwrong = gross", id, crash));
  EXPECT_FALSE(excuses("[exp]\nsignal = SIGABRT", id, refusal));
  EXPECT_TRUE(excuses("[exp]\nsymptom = crash refused\nsignal = SIGABRT", id, refusal));
}

TEST(Expectations, ATermThatOneOfTheOverloadsLacksIsReported) {
  const auto warnings = [](const std::string& term) {
    return parse_expectations("[exp exp.out]\nreason = r\nwhen = " + term, "file").warnings;
  };
  EXPECT_THAT(warnings("out:gaps"),
              ElementsAre(HasSubstr("file:1: the term 'out:gaps' names no parameter of exp,")));
  EXPECT_THAT(warnings("!out:gaps"), testing::SizeIs(1));
  EXPECT_THAT(warnings("out:gaps|self:gaps rank>=2 *:nan"), testing::IsEmpty());
}

TEST(Expectations, ANoBreakSpaceInAMessageMatchesASpace) {
  EXPECT_TRUE(excuses("[exp]\nmessage = out*\u00a0is\u00a02", "exp/values/0/self=float32:3"));
}

TEST(Expectations, AnEntryMayKeepItsCasesFromRunning) {
  const Expectations file = parse_expectations(
      "[exp]\nreason = runs\n[exp.out]\nwhen = out:gaps\nrun = no\nreason = corrupts", "file");
  const auto runs = [&](std::string_view id) {
    const Case item = parse_id(id);
    return forbidding(file.entries_of(*item.call.schema), item) == nullptr;
  };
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
  EXPECT_TRUE(covers(file.entries[0], *file.entries[0].example,
                     broken_rule(Symptom::memory, "out[0] is 1")));
  EXPECT_EQ(file.entries[1].ulps, 12.5);
  EXPECT_TRUE(file.entries[2].flaky);
  EXPECT_FALSE(file.entries[3].runs);
  EXPECT_EQ(file.declarations.capabilities.value,
            ASSAY_CAN_STRIDED | ASSAY_CAN_MUTATE | ASSAY_CAN_AUTOGRAD);
  EXPECT_EQ(to_text(file), read_file(stored_file, 1 << 20));
}

TEST(Expectations, AStoredFileWithPinsAndCountsIsWrittenBackAsItWas) {
  constexpr const char* path = ASSAY_SOURCE_DIR "/tests/conformance/data/pinned_expectations.txt";
  const Expectations file = read_expectations(path);
  EXPECT_EQ(file.entries.front().counts.size(), 4);
  EXPECT_EQ(file.declarations.max_rank.value, 5);
  EXPECT_EQ(to_text(file), read_file(path, 1 << 20));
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
      {"[exp]\nwhen = rank%0=1", "a positive whole number after %"},
      {"[exp]\nwrong = nonfinite", "did you mean 'non-finite'?"},
      {"[exp]\nsignal = SIGSEG", "did you mean 'SIGSEGV'?"},
      {"[exp]\nexcused = exp smoke values float32:5/4", "is not a count"},
      {"[exp]\nexcused = 12", "delete the line"},
      {"[supported]\nmax_rank = high", "a whole number, or none"},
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
