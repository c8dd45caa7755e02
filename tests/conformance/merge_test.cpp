#include <gmock/gmock.h>

#include "assay/conformance/report/json.h"
#include "assay/platform/error.h"
#include "conformance/run_unruly.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

void erase_times(nlohmann::json& report) {
  report.erase("seconds");
  report["summary"].erase("seconds");
}

class Merge : public testing::Test {
 protected:
  void SetUp() override {
    write_file(known_,
               "[neg neg_]\ncheck = layout\nreason = alive\n"
               "[abs abs_ abs.out]\nsymptom = crash\nreason = stale\n"
               "example = abs/values/0/self=int8:2\n"
               "[supported]\nneg = bool");
  }

  Reported run(Words more, const std::string& flaw = "rough") const {
    more.insert(more.end(), {"--op", "neg", "--op", "abs", "--check", "values", "--check", "layout",
                             "--expect", known_});
    return run_unruly(flaw, more);
  }

  /// Runs a shard, and returns the file of its report.
  std::string shard(const std::string& part, Words more = {}, const std::string& flaw = "rough") {
    more.insert(more.end(), {"--shard", part});
    const Reported result = run(more, flaw);
    EXPECT_LE(result.status.code, 1) << result.errors;
    std::string file = folder_.path() / (std::to_string(++files_) + ".json");
    write_file(file, result.json.dump());
    return file;
  }

  TemporaryDirectory folder_;
  std::string known_ = folder_.path() / "known.txt";
  int files_ = 0;
};

TEST_F(Merge, GivesExactlyTheUnshardedResult) {
  Reported whole = run({});
  EXPECT_THAT(whole.output, HasSubstr("no longer fails"));
  EXPECT_THAT(whole.output, HasSubstr("lost support"));
  erase_times(whole.json);
  // There are six overloads, so the last of seven shards is empty.
  for (const int count : {2, 7}) {
    Words words = {"merge"};
    for (int index = count; index > 0; --index) {
      words.push_back(shard(std::to_string(index) + "/" + std::to_string(count)));
    }
    Reported merged(words);
    erase_times(merged.json);
    EXPECT_EQ(merged.status.code, 1);
    EXPECT_EQ(merged.json, whole.json) << nlohmann::json::diff(whole.json, merged.json);
    const auto findings = [](const std::string& text) {
      return text.substr(0, text.find(" ran in"));
    };
    EXPECT_EQ(findings(merged.output), findings(whole.output));
  }
}

TEST_F(Merge, RefusesWhatIsNotOneWholeRun) {
  const std::string first = shard("1/2");
  const auto refusal = [&](const Words& others) {
    Words words = {"merge", first};
    words.insert(words.end(), others.begin(), others.end());
    const Reported merged(words);
    EXPECT_EQ(merged.status.code, 2);
    EXPECT_TRUE(merged.json.is_null());
    return merged.errors;
  };
  EXPECT_THAT(refusal({}), HasSubstr("1 of the 2 shards is missing: 2"));
  EXPECT_THAT(refusal({shard("2/2"), first}), HasSubstr("shard 1/2 is repeated"));
  EXPECT_THAT(refusal({shard("2/3")}), HasSubstr("the number of shards is '2' in one and '3'"));
  EXPECT_THAT(refusal({shard("2/2", {"--seed", "1"})}), HasSubstr("--seed is '0' in one and '1'"));
  EXPECT_THAT(refusal({shard("2/2", {"--dtype", "int8"})}), HasSubstr("--dtype is ''"));
  EXPECT_THAT(refusal({shard("2/2", {}, "lacks_validation")}), HasSubstr("the capabilities"));
  write_file(known_, "[neg]\nreason = other");
  EXPECT_THAT(refusal({shard("2/2")}), HasSubstr("--expect"));
}

TEST_F(Merge, AnIncompleteShardIsNeverGreen) {
  nlohmann::json report = run_unruly("", {"--op", "aten::neg"}).json;
  report["summary"]["complete"] = false;
  write_file(folder_.path() / "run.json", report.dump());
  const Reported merged({"merge", folder_.path() / "run.json"});
  EXPECT_EQ(merged.status.code, 2);
  EXPECT_EQ(merged.json["summary"]["complete"], false);
}

TEST(StoredReport, OpensWholeAndIsWrittenBackAsItWas) {
  const std::string file = ASSAY_SOURCE_DIR "/tests/conformance/data/run.json";
  const auto stored = nlohmann::json::parse(read_file(file, 1 << 20));
  // A later version may add keys, but changes and drops none.
  for (const auto& change :
       nlohmann::json::diff(stored, nlohmann::json::parse(run_json(read_run_json(file))))) {
    EXPECT_EQ(change["op"], "add") << change;
  }
}

TEST(StoredReport, AnErrorNamesThePlace) {
  const auto stored = nlohmann::json::parse(
      read_file(ASSAY_SOURCE_DIR "/tests/conformance/data/run.json", 1 << 20));
  const std::vector<std::tuple<std::string, nlohmann::json, std::string>> changes = {
      {"/format", 2, "format should be 1"},
      {"/overloads/0/passed", -1, "overloads[0].passed should be a number"},
      {"/overloads/0/passed", 1 << 20, "summary should be the sum"},
      {"/overloads/0/name", "nothing", "an overload that this Assay knows"},
      {"/findings/0/overload", "mm", "one of the report's overloads"},
      {"/shard/index", 9, "an index from 1 to its count"}};
  for (const auto& [place, value, message] : changes) {
    nlohmann::json broken = stored;
    broken[nlohmann::json::json_pointer(place)] = value;
    EXPECT_THAT([&] { parse_run_json(broken.dump(), "file"); },
                testing::ThrowsMessage<UserError>(HasSubstr(message)));
  }
  EXPECT_THAT([] { parse_run_json(std::string(100000, '['), "file"); },
              testing::ThrowsMessage<UserError>(HasSubstr("nested too deeply")));
}

}  // namespace
}  // namespace assay::conformance
