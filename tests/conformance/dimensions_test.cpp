// Holds each family's named dimensions to its own samples.

#include "assay/opinfo/oracle/dimensions.h"

#include <gmock/gmock.h>

#include <map>

#include "assay/conformance/case/variations.h"
#include "assay/conformance/checks/generate.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::opinfo {
namespace {

using conformance::parse_id;
using testing::ElementsAre;
using testing::Pair;

std::vector<std::pair<std::string_view, std::int64_t>> sizes_of(const Call& call) {
  std::vector<std::pair<std::string_view, std::int64_t>> sizes;
  for (const NamedDimension& dimension : named_dimensions(opinfo_of(*call.schema), call)) {
    sizes.emplace_back(dimension.name, dimension.size);
  }
  return sizes;
}

Call resized(const Call& call, std::string_view name, std::int64_t size) {
  const std::vector<NamedDimension> dimensions = named_dimensions(opinfo_of(*call.schema), call);
  return with_size(opinfo_of(*call.schema), call,
                   *std::ranges::find(dimensions, name, &NamedDimension::name), size)
      .value();
}

TEST(Dimensions, EqualSizesAreToldApartAndABroadcastOperandStays) {
  const Call call =
      parse_id("addmm/values/0/self=float32:1x4/mat1=float32:4x4:s1x4/mat2=float32:4x4").call;
  EXPECT_EQ(
      conformance::to_id({conformance::Check::values, resized(resized(call, "M", 9), "N", 7)}),
      "addmm/values/0/self=float32:1x7/mat1=float32:9x4:s1x9/mat2=float32:4x7");
}

TEST(Dimensions, ThereIsNoCallWithMoreElementsThanCanBeCounted) {
  const Call call = parse_id("bmm/values/0/self=float32:2x2x2/mat2=float32:2x2x2").call;
  const Call vast = resized(resized(call, "M", 1L << 30), "K", 1L << 30);
  const OpInfo& info = opinfo_of(*call.schema);
  const std::vector<NamedDimension> dimensions = named_dimensions(info, call);
  const auto rows = std::ranges::find(dimensions, "M", &NamedDimension::name);
  EXPECT_EQ(with_size(info, vast, *rows, 1L << 40), std::nullopt);
}

TEST(Dimensions, ChannelsChangeByWholeGroupsAndRowsByWholeStrides) {
  const Call call =
      parse_id(
          "convolution_backward/values/0/grad_output=float32:1x6x4/input=float32:1x4x9/"
          "weight=float32:6x2x3/stride=2/padding=0/dilation=1/transposed=false/output_padding=0/"
          "groups=2/output_mask=true,true,true")
          .call;
  const Call larger = resized(resized(call, "C", 7), "W", 12);
  EXPECT_TRUE(meta_of(larger).is_valid());
  EXPECT_THAT(sizes_of(larger), ElementsAre(Pair("N", 1), Pair("C", 8), Pair("W", 13), Pair("O", 6),
                                            Pair("groups", 2)));
}

TEST(Dimensions, IndicesFollowWhatTheyIndex) {
  const Call call = parse_id("embedding/values/0/weight=float32:50x2/indices=int64:200:r0+50").call;
  EXPECT_TRUE(meta_of(resized(call, "rows", 3)).is_valid());
}

TEST(Dimensions, EveryFamilyThatMultipliesMatricesOrSumsAlongAnAxisHasThem) {
  for (const Schema& schema : schemas()) {
    const OpInfo& info = opinfo_of(schema);
    if (info.matrix_product || (info.accumulates && schema.index_of("dim"))) {
      EXPECT_FALSE(
          named_dimensions(opinfo_of(schema), *plain_call(schema, usual_dtype(schema))).empty())
          << schema.name;
    }
  }
}

// A few samples cannot grow, such as one whose index is shorter than the axis that it goes with.
TEST(Dimensions, NineInTenSamplesStayValidWhenOneGrows) {
  for (const Schema& schema : schemas()) {
    if (!opinfo_of(schema).dimensions) {
      continue;
    }
    std::map<std::string_view, std::pair<int, std::vector<std::string>>> tries;
    for (const Call& call : conformance::smoke_calls(schema)) {
      if (std::ranges::any_of(call.tensors(),
                              [](const auto& slot) { return slot.spec->geometry.count() == 0; })) {
        continue;
      }
      for (const NamedDimension& dimension : named_dimensions(opinfo_of(*call.schema), call)) {
        const std::int64_t size = dimension.size + 5 * dimension.step;
        const Call larger = conformance::refit_outs(
            with_size(opinfo_of(*call.schema), call, dimension, size).value(), call);
        auto& [count, invalid] = tries[dimension.name];
        ++count;
        if (meta_of(larger).is_valid()) {
          EXPECT_THAT(sizes_of(larger), testing::Contains(Pair(dimension.name, size)))
              << schema.name;
        } else {
          invalid.push_back(conformance::to_id({conformance::Check::values, larger}));
        }
      }
    }
    for (const auto& [name, tried] : tries) {
      EXPECT_LE(std::ssize(tried.second) * 10, tried.first)
          << name << " of " << tried.second.front();
    }
  }
}

}  // namespace

}  // namespace assay::opinfo
