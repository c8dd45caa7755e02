// `--huge` leaves out what would not fit, so its estimate must follow what the oracle keeps.

#include <gtest/gtest.h>

#include "assay/conformance/checks/footprint.h"
#include "assay/conformance/checks/generate.h"
#include "assay/platform/error.h"

namespace assay::conformance {
namespace {

constexpr double gibibyte = 0x1p30;

std::vector<opinfo::Call> calls_past_2_31(std::string_view overload) {
  std::vector<opinfo::Call> calls;
  const Selection selection = {
      .checks = {Check::values}, .dtypes = {Dtype::uint8}, .huge_memory = 12 * gibibyte};
  for_each_case(*find_schema(overload), selection, [&](const Case& item) {
    if (item.call.tensors().front().spec->geometry.count() > INT32_MAX) {
      calls.push_back(item.call);
    }
    return true;
  });
  return calls;
}

TEST(HugeMemory, CallsWhoseOracleKeepsEveryElementAreLeftOut) {
  for (const char* overload : {"mm", "dot", "cumsum", "sort"}) {
    EXPECT_TRUE(calls_past_2_31(overload).empty()) << overload;
  }
}

TEST(HugeMemory, CallsWhoseOracleStreamsAreKept) {
  for (const char* overload : {"neg", "amax", "flip"}) {
    EXPECT_FALSE(calls_past_2_31(overload).empty()) << overload;
  }
}

TEST(HugeMemory, AnImagePast2To31IsALongBatchOfSmallOnes) {
  const std::vector<opinfo::Call> calls = calls_past_2_31("replication_pad2d");
  ASSERT_FALSE(calls.empty());
  for (const opinfo::Call& call : calls) {
    EXPECT_EQ(call.tensors().front().spec->geometry.sizes.back(), 16);
  }
}

TEST(HugeMemory, ATypedIdThatTheOracleCannotHoldIsRefused) {
  const Case item = parse_id("cumsum/values/0/self=uint8:2147483715/dim=0/dtype=uint8");
  EXPECT_THROW(footprint_within(item, 64 * gibibyte), UserError);
}

}  // namespace
}  // namespace assay::conformance
