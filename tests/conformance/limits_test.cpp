// Declared limits, and the few shapes of a backend that compiles.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "assay/conformance/case/properties.h"
#include "assay/conformance/checks/checks.h"
#include "assay/conformance/checks/few_shapes.h"
#include "assay/conformance/checks/generate.h"
#include "assay/conformance/expectations/writer.h"
#include "assay/conformance/terms/fitting.h"
#include "assay/opinfo/call/random.h"
#include "assay/platform/error.h"

namespace assay::conformance {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<Case> cases_of(const char* overload, const Selection& selection) {
  std::vector<Case> cases;
  for_each_case(*find_schema(overload), selection, [&](Case item) {
    cases.push_back(std::move(item));
    return true;
  });
  return cases;
}

Selection limited(Level level, std::string_view terms) {
  Selection selection = {.level = level, .dtypes = {Dtype::float32}};
  selection.lacks.limits = terms_in(terms);
  return selection;
}

TEST(Limits, KeepEveryValidCaseWithinAndMostOfThem) {
  const std::map<const char*, const char*> examples = {
      {"_softmax", "rank=2 self[-1]%8=0 self[-1]<=8192"},
      {"mm", "K%16=0 M>=4"},
      {"add.Tensor", "elements%4=0 rank<=3 !*:noncontiguous"},
      {"sum.dim_IntList", "rank=4 keepdim=false"},
      {"cumsum", "dim=0 elements<=100"},
      {"convolution", "groups=1 transposed=false rank=4"},
      {"cat", "members<=3"}};
  for (const auto& [overload, terms] : examples) {
    const Selection selection = limited(Level::smoke, terms);
    std::size_t within = 0;
    for (const Case& item : cases_of(overload, selection)) {
      EXPECT_TRUE(admits(item)) << to_id(item);
      if (item.check != Check::errors) {
        const bool is_inside = is_within(selection.lacks.limits, item.call);
        EXPECT_EQ(is_inside, item.check != Check::limits) << to_id(item);
        within += is_inside ? 1 : 0;
      }
    }
    EXPECT_GT(2 * within, cases_of(overload, limited(Level::smoke, "")).size()) << overload;
  }
}

TEST(Limits, OfAnyKindGiveOnlyValidCases) {
  const Limits terms = terms_in(
      "rank=2 rank>=4 rank<=1 elements%4=0 elements<=9 elements>=700 self[-1]=3 self[0]%7=2 "
      "self=0 result[-1]%8=0 N%32=0 K>=33 !M=1 dim=1 members<=1 !*:gaps !*:empty "
      "stride=1|padding=0");
  opinfo::Random random(0);
  for (std::size_t place = 0; place < schemas().size(); place += 7) {
    const Schema& schema = schemas()[place];
    Selection selection = limited(Level::smoke, "");
    selection.checks = {Check::bounds, Check::layout, Check::limits};
    for (int i = 0; i < 2; ++i) {
      add_limits(selection.lacks.limits, terms[random.below(std::ssize(terms))], schema);
    }
    for (const Case& item : cases_of(schema.name.c_str(), selection)) {
      ASSERT_TRUE(admits(item)) << to_id(item);
      ASSERT_EQ(is_within(selection.lacks.limits, item.call), item.check != Check::limits)
          << to_id(item);
      ASSERT_EQ(to_id(parse_id(to_id(item))), to_id(item));
    }
  }
}

TEST(Limits, AreMetAtTheirEdgeFromBothSides) {
  Selection selection = limited(Level::standard, "rank=2 self[-1]%8=0 self[-1]<=8192");
  selection.checks = {Check::values, Check::limits};
  std::map<Check, std::set<std::int64_t>> widths;
  std::set<std::int64_t> ranks;
  for (const Case& item : cases_of("_softmax", selection)) {
    const opinfo::Shape& sizes = item.call.tensors().front().spec->geometry.sizes;
    widths[item.check].insert(sizes.empty() ? 0 : sizes.back());
    ranks.insert(std::ssize(sizes));
  }
  EXPECT_THAT(widths[Check::values], testing::IsSupersetOf({8, 8192}));
  EXPECT_THAT(widths[Check::limits], testing::IsSupersetOf({9, 8200}));
  EXPECT_THAT(ranks, ElementsAre(1, 2, 3));
}

TEST(Limits, AreNarrowerOnlyIfSomeCallMayBeLost) {
  const auto lost = [](const char* before, const char* now) {
    return narrowing(terms_in(before), terms_in(now));
  };
  EXPECT_THAT(lost("K%16=0 rank=2 N<=64", "K%8=0 rank<=4|rank=7 N<=128"), IsEmpty());
  EXPECT_THAT(lost("K%16=0 N<=64", "K%32=0 N<=64 !self:offset"),
              ElementsAre("K%32=0", "!self:offset"));
  EXPECT_THAT(lost("K=1|K=2", "K<=1"), ElementsAre("K<=1"));
}

TEST(Limits, AreNeverCalledWiderWhenANumberIsLost) {
  opinfo::Random random(1);
  const auto any_term = [&] {
    const std::string remainder = random.coin() ? "" : fmt::format("%{}", 1 + random.below(8));
    return fmt::format("{}K{}{}{}", random.below(4) == 0 ? "!" : "", remainder,
                       std::array{"=", ">=", "<="}[random.below(3)], random.below(6));
  };
  int wider = 0;
  for (int trial = 0; trial < 5000; ++trial) {
    const std::string before = any_term();
    const std::string now = any_term();
    if (!narrowing({before}, {now}).empty()) {
      continue;
    }
    ++wider;
    for (std::int64_t size = 0; size < 64; ++size) {
      ASSERT_TRUE(!comparison_in(before)->holds_for(size) || comparison_in(now)->holds_for(size))
          << before << " and " << now << " at " << size;
    }
  }
  EXPECT_GT(wider, 100);
}

TEST(Limits, OfAFileSurviveItsRewritingAndReachOnlyOverloadsThatHaveTheirSubject) {
  const std::string section = "# Tiles.\n[limits]\nmm exp = K%16=0  rank=2  # For now.\n";
  const Expectations file = parse_expectations(section, "k.txt");
  EXPECT_THAT(file.limits.at(find_schema("mm")), ElementsAre("K%16=0", "rank=2"));
  EXPECT_THAT(file.limits.at(find_schema("exp")), ElementsAre("rank=2"));
  EXPECT_THAT(to_text(file), HasSubstr(section));
  EXPECT_THAT(
      [] { parse_expectations("[limits]\nmm = slef[0]=1", "k.txt"); },
      testing::ThrowsMessage<UserError>(testing::AllOf(HasSubstr("k.txt:2"), HasSubstr("'self'"))));
}

TEST(FewShapes, ComeEachWithManyValuesAndReachLargeSizesHalvesAndGradients) {
  Selection selection = {.level = Level::smoke};
  selection.lacks.cheap_shapes = true;
  selection.lacks.capabilities = ASSAY_CAN_VALIDATE;
  for (const char* overload : {"mm", "_softmax", "add.Tensor", "convolution"}) {
    const std::vector<Case> cases = cases_of(overload, selection);
    std::vector<std::string> keys;
    std::ranges::transform(cases, std::back_inserter(keys), shape_key);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    EXPECT_EQ(keys.size(), 8) << overload;
    EXPECT_GT(cases.size(), 32) << overload;
    const auto has = [&](auto property) { return std::ranges::any_of(cases, property); };
    EXPECT_TRUE(has([](const Case& item) { return item.check == Check::grad; })) << overload;
    EXPECT_TRUE(has([](const Case& item) { return largest_count(item.call) >= 256; })) << overload;
    EXPECT_TRUE(has([](const Case& item) {
      return opinfo::dtype_of(item.call) == Dtype::bfloat16;
    })) << overload;
  }
}

}  // namespace
}  // namespace assay::conformance
