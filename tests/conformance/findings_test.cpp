#include <gmock/gmock.h>

#include "assay/conformance/checks/checks.h"
#include "assay/conformance/findings/diagnosis.h"
#include "assay/conformance/findings/shrink.h"

namespace assay::conformance {
namespace {

using testing::HasSubstr;

/// Shrinks against an imagined fault, and says what the finding would.
std::pair<std::string, std::string> shrunk(std::string_view id,
                                           const std::function<bool(const Features&)>& fails) {
  const Failure wrong{{broken_rule(Symptom::values, "wrong")}};
  const Probe probe = [&](const Case& item) {
    return fails(features_of(item)) ? std::optional(wrong) : std::nullopt;
  };
  const Failed start{parse_id(id), wrong};
  EXPECT_TRUE(admits(start.item) && probe(start.item));
  const Case smallest = shrink(start, probe, 1000).item;
  return {to_id(smallest), diagnose(smallest, probe).explain()};
}

TEST(Shrink, KeepsOnlyTheLayoutThatMatters) {
  const auto [id, when] = shrunk(
      "add.out/out/77/self=bfloat16:3x4x5:s1x3x12:o2:tens/other=bfloat16:5/alpha=-3/"
      "out=bfloat16:3x4x5:s28x7x1:o3:poison",
      [](const Features& features) { return features.tags.contains("out:gaps"); });
  EXPECT_EQ(when, "only when `out` has gaps") << id;
  EXPECT_THAT(id, HasSubstr("out=float32:2"));
}

TEST(Shrink, FindsTheExactThreshold) {
  const auto [id, when] =
      shrunk("exp/values/5/self=float64:2x70001:special",
             [](const Features& features) { return features.elements >= 65536; });
  EXPECT_EQ(when, "only from 65536 elements");
  EXPECT_THAT(id, HasSubstr("self=float32:65536"));
}

TEST(Shrink, KeepsTheValueAndTheArgumentThatMatter) {
  const auto [id, when] =
      shrunk("amax/values/5/self=float16:4x3x5:special/dim=-2,0/keepdim=true",
             [](const Features& features) {
               return features.tags.contains("self:nan") && features.tags.contains("keepdim=true");
             });
  EXPECT_EQ(when, "only when `keepdim` is true and `self` holds NaN") << id;
}

TEST(Shrink, FindsTheThresholdOfOneDimensionAmongOthersOfItsSize) {
  const Failure wrong{{broken_rule(Symptom::values, "wrong")}};
  const Probe probe = [&](const Case& item) {
    const opinfo::Shape& weight = item.call.tensors()[1].spec->geometry.sizes;
    return weight[1] > 8 ? std::optional(wrong) : std::nullopt;
  };
  const Case start = parse_id(
      "convolution/values/0/input=float32:20x40x20/weight=float32:40x20x1/stride=1/padding=0/"
      "dilation=1/transposed=false/output_padding=0/groups=2");
  EXPECT_THAT(to_id(shrink({start, wrong}, probe, 1000).item),
              testing::ContainsRegex("input=float32:1x9x1.*weight=float32:1x9x1"));
}

/// The same for a fault that looks at the call itself.
std::string condition_of(std::string_view id,
                         const std::function<bool(const opinfo::Call&)>& fails) {
  const Failure wrong{{broken_rule(Symptom::values, "wrong")}};
  const Probe probe = [&](const Case& item) {
    return fails(item.call) ? std::optional(wrong) : std::nullopt;
  };
  const Case start = parse_id(id);
  Condition condition = diagnose(shrink({start, wrong}, probe, 1000).item, probe);
  condition.include(start.call, features_of(start));
  return condition.explain();
}

TEST(Diagnosis, NamesEachDimensionThatMattersInPlaceOfElementsAndRank) {
  const auto fails = [](const opinfo::Call& call) {
    const std::int64_t depth = size_of_dimension(call, "K");
    return depth > 64 && depth % 32 != 0 && size_of_dimension(call, "N") > 128;
  };
  EXPECT_EQ(condition_of("bmm/values/0/self=float32:2x130x145/mat2=float32:2x145x192", fails),
            "only when K > 64 and K % 32 != 0 and N > 128");
}

TEST(Diagnosis, ShrinksAFaultOfWholeTiles) {
  const auto fails = [](const opinfo::Call& call) {
    return size_of_dimension(call, "K") % 64 == 0;
  };
  EXPECT_EQ(condition_of("mm/values/0/self=float32:192x192/mat2=float32:192x192", fails),
            "only when K % 64 == 0");
}

TEST(Diagnosis, BlamesNoDimensionForAThresholdOfTheirProduct) {
  const auto fails = [](const opinfo::Call& call) {
    return call.tensors()[0].spec->geometry.count() > 5000;
  };
  EXPECT_THAT(condition_of("mm/values/0/self=float32:130x145/mat2=float32:145x3", fails),
              testing::MatchesRegex("only from 50.. elements"));
}

TEST(Diagnosis, DropsAFlagThatHasOneValidValueAndOneThatMakesNoDifference) {
  const auto always = [](const opinfo::Call&) { return true; };
  EXPECT_EQ(condition_of("_softmax/values/0/self=float32:3/dim=0/half_to_float=false", always), "");
  EXPECT_EQ(
      condition_of(
          "upsample_bilinear2d/values/0/self=float32:1x1x2x2/output_size=3,3/align_corners=false",
          always),
      "");
}

TEST(Diagnosis, NamesChannelsLastEvenWhereTheSmallestCaseIsContiguousToo) {
  const auto fails = [](const opinfo::Call& call) {
    const opinfo::Geometry& image = call.tensors()[0].spec->geometry;
    return image.rank() == 4 && image.strides[1] == 1 && image.strides[3] > 1;
  };
  EXPECT_THAT(condition_of("native_group_norm/layout/0/input=float32:2x4x3x3:s36x1x12x4/"
                           "weight=none/bias=none/N=2/C=4/HxW=9/group=1/eps=2",
                           fails),
              testing::AllOf(HasSubstr("channels-last"), testing::Not(HasSubstr("rank"))));
}

TEST(Shrink, ShortensLists) {
  std::string members = "float32:3";
  for (int i = 0; i < 99; ++i) {
    members += ",float32:2x2";
  }
  const auto [id, when] = shrunk("_foreach_add_.Scalar/foreach/5/self=" + members + "/scalar=2",
                                 [](const Features& features) { return features.members > 64; });
  EXPECT_EQ(when, "only from 65 members");
}

}  // namespace
}  // namespace assay::conformance
