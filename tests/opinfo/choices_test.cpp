// Where the semantics leave a choice, every permitted result passes, and no other.
#include <gtest/gtest.h>

#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/platform/names.h"

namespace assay::opinfo {
namespace {

using Elements = std::vector<double>;

/// Judges these results of a call in text form, in the order in which the harness does.
bool passes(std::string_view overload, std::string_view arguments,
            const std::vector<Elements>& results) {
  const Call call = parse_arguments(*find_schema(overload), split(arguments, '/'));
  const Memory memory(call);
  Oracle oracle(call, operands_of(memory));
  std::vector<Array> got;
  got.reserve(results.size());
  for (const Elements& elements : results) {
    const Result& model = oracle.meta().results[got.size()];
    got.push_back(generate(model.dtype, model.opaque ? Shape{std::ssize(elements)} : model.sizes,
                           [&](std::int64_t i) { return exactly(model.dtype, elements[i]); }));
  }
  try {
    const Expected expected = oracle.eval(got);
    for (std::size_t k = 0; k < got.size(); ++k) {
      for (std::int64_t i = 0; !oracle.meta().results[k].opaque && i < got[k].count(); ++i) {
        if (!accepts(expected.results[k][i], got[k][i])) {
          return false;
        }
      }
    }
    if (expected.verify) {
      expected.verify(got);
    }
    return true;
  } catch (const Violation&) {
    return false;
  }
}

TEST(Choices, AnyOneOfTheValuesForAPlaceMayStay) {
  const auto gives = [](const Elements& result) {
    return passes("scatter.src", "self=float32:2:v1/dim=0/index=int64:3:v0/src=float32:3:v2+4+8",
                  {result});
  };
  EXPECT_TRUE(gives({2, 1}));
  EXPECT_TRUE(gives({4, 1}));
  EXPECT_TRUE(gives({8, 1}));
  EXPECT_FALSE(gives({1, 1}));
  EXPECT_FALSE(gives({6, 1}));
}

TEST(Choices, TiesMayChangePlacesUnlessTheSortIsStable) {
  const auto gives = [](const std::string& stable, const Elements& indices) {
    return passes("sort.stable", "self=float32:3:v5+3+5/stable=" + stable, {{3, 5, 5}, indices});
  };
  EXPECT_TRUE(gives("true", {1, 0, 2}));
  EXPECT_FALSE(gives("true", {1, 2, 0}));
  EXPECT_TRUE(gives("false", {1, 2, 0}));
  EXPECT_FALSE(gives("false", {1, 2, 2}));
  EXPECT_FALSE(gives("false", {1, 0, 3}));
}

TEST(Choices, AnUnsortedTopkMayHaveAnyOrderIfItsValuesFollowItsIndices) {
  const auto gives = [](const Elements& values, const Elements& indices) {
    return passes("topk", "self=float32:4:v5+9+5+1/k=2/sorted=false", {values, indices});
  };
  EXPECT_TRUE(gives({9, 5}, {1, 0}));
  EXPECT_TRUE(gives({5, 9}, {2, 1}));
  EXPECT_FALSE(gives({9, 5}, {2, 1}));
  EXPECT_FALSE(gives({5, 5}, {0, 2}));
}

TEST(Choices, DropoutMustFollowItsOwnMask) {
  const auto gives = [](const Elements& output, const Elements& mask) {
    return passes("native_dropout", "input=float32:2:v1+3/p=0.75/train=true", {output, mask});
  };
  EXPECT_TRUE(gives({4, 0}, {1, 0}));
  EXPECT_TRUE(gives({0, 12}, {0, 1}));
  EXPECT_FALSE(gives({4, 0}, {0, 1}));
  EXPECT_FALSE(gives({1, 0}, {1, 0}));
}

TEST(Choices, TheHelpersOfABagMustServeItsBackwardPass) {
  const auto gives = [](const Elements& bags, const Elements& sizes, const Elements& rows) {
    return passes("_embedding_bag",
                  "weight=float32:3x1:v7+7+2/indices=int64:3:v0+1+2/offsets=int64:2:v0+2/mode=2",
                  {{7, 2}, bags, sizes, rows});
  };
  EXPECT_TRUE(gives({0, 0, 1}, {2, 1}, {0, 2}));
  EXPECT_TRUE(gives({0, 0, 1}, {2, 1}, {1, 2}));
  EXPECT_FALSE(gives({0, 0, 1}, {2, 1}, {2, 2}));
  EXPECT_FALSE(gives({0, 1, 1}, {2, 1}, {0, 2}));
  EXPECT_FALSE(gives({0, 0, 1}, {}, {0, 2}));
}

}  // namespace
}  // namespace assay::opinfo
