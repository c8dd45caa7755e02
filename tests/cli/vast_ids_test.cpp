// Ids that ask for more than a machine has.
#include <fmt/core.h>
#include <sys/resource.h>

#include <regex>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/footprint.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/platform/error.h"
#include "cli/shell.h"

namespace assay::conformance {
namespace {

using VastIds = Shell;

TEST_F(VastIds, ALongListOfResultsIsRefused) {
  for (const std::string id : {"split.Tensor/alias/0/self=float32:0x1000000000/split_size=1/dim=1",
                               "unbind.int/values/0/self=float32:1000000000x0"}) {
    const auto refuses = Refuses("the limit is 131072 tensors");
    EXPECT_THAT(shell("assay repro --backend cpu " + id), refuses);
    EXPECT_THAT(shell("assay repro --emit python " + id), refuses);
    write_file(folder_.path() / "k.txt", "[*]\nreason = r\nexample = " + id);
    EXPECT_THAT(shell("assay run --backend cpu $QUICK --expect k.txt"), refuses);
  }
}

TEST_F(VastIds, WhatCannotFitInMemoryIsRefused) {
  for (const std::string id : {"zeros/values/0/size=16000000,1000/dtype=complex128",
                               "repeat/values/0/self=float32:9000/repeats=60000000000",
                               "exp/grad/0/self=float64:60000000000:s0"}) {
    EXPECT_THAT(shell("assay repro --backend cpu " + id), Refuses("GiB of memory, and the limit"));
  }
}

TEST_F(VastIds, ACountOfElementsNeverWrapsAround) {
  EXPECT_THAT(shell("assay repro --backend cpu replication_pad2d/values/0/self=float32:1x1x1/"
                    "padding=4294967295,0,4294967295,0"),
              Refuses("the limit is 2^63 elements"));
}

TEST_F(VastIds, AScriptHasALimitOnResultsAsOnOperands) {
  for (const std::string id :
       {"randperm/values/0/n=20000000", "exp/values/0/self=float32:20000000:s0"}) {
    EXPECT_THAT(shell("assay repro --emit python " + id), Refuses("limit is 8388608 elements"));
  }
}

TEST_F(VastIds, ALargeCaseThatFitsIsJudged) {
  const Captured run = shell("assay repro neg/values/0/self=int32:16777300:counts --backend cpu");
  EXPECT_TRUE(run.status.ok()) << run.errors;
}

/// The id with each of its numbers in turn made vast, alone and together with its equals.
std::set<std::string> inflated(const std::string& id) {
  const std::string vast = "2000000000";
  const std::string before = "([=:x,])";
  const std::string after = "(?=[x,:/]|$)";
  const std::regex number(before + "(\\d+)" + after);
  std::set<std::string> ids;
  for (std::sregex_iterator at(id.begin(), id.end(), number), end; at != end; ++at) {
    ids.insert(std::string(id).replace(at->position(2), at->length(2), vast));
    ids.insert(std::regex_replace(id, std::regex(fmt::format("{}{}{}", before, at->str(2), after)),
                                  "$01" + vast));
  }
  std::erase_if(
      ids, [&](const std::string& other) { return other.find("complex" + vast) != other.npos; });
  return ids;
}

double peak_bytes() {
  rusage usage = {};
  ::getrusage(RUSAGE_SELF, &usage);
  return 1024.0 * static_cast<double>(usage.ru_maxrss);
}

TEST_F(VastIds, NoOverloadMakesTheHarnessGrow) {
  int weighed = 0;
  for (const Schema& schema : schemas()) {
    const Case plain{Check::values, *opinfo::plain_call(schema, opinfo::usual_dtype(schema))};
    for (const std::string& id : inflated(to_id(plain))) {
      try {
        const Case item = parse_id(id);
        if (footprint_of(item).is_small) {
          admits(item);
        }
        ++weighed;
      } catch (const UserError& refusal) {
        EXPECT_THAT(refusal.what(), testing::ContainsRegex("limit|not a possible tensor")) << id;
      }
      ASSERT_LT(peak_bytes(), 0x1p30) << id;
    }
  }
  EXPECT_GT(weighed, 1000);
}

}  // namespace
}  // namespace assay::conformance
