#include <gmock/gmock.h>

#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/registry/plain_calls.h"
#include "assay/opinfo/registry/specification.h"
#include "assay/opinfo/samples/layouts.h"
#include "assay/opinfo/samples/shapes.h"
#include "assay/platform/names.h"

namespace assay::opinfo {
namespace {

using testing::ElementsAre;

/// The oracle's first result for a call in text form.
struct Answer {
  Answer(std::string_view overload, std::string_view arguments) {
    const Call call = parse_arguments(*find_schema(overload), split(arguments, '/'));
    const Memory memory(call);
    Oracle oracle(call, operands_of(memory));
    validity = oracle.meta().validity;
    if (validity != Validity::valid) {
      return;
    }
    for (const Number& element : elements_of(oracle.eval().results.front())) {
      values.push_back(element.re);
    }
    const Result& result = oracle.meta().results.front();
    dtype = result.dtype;
    sizes = result.sizes;
    view = result.view;
    may_refuse = oracle.meta().may_refuse;
  }

  std::vector<double> values;
  Validity validity;
  Dtype dtype{};
  Shape sizes;
  std::optional<Geometry> view;
  bool may_refuse = false;
};

TEST(Oracle, EveryOverloadHasAPlainCall) {
  for (const Schema& schema : schemas()) {
    EXPECT_FALSE(specified_dtypes(schema).empty()) << schema.name;
  }
}

TEST(Oracle, NumbersAndZeroDimTensorsPromoteOnlyAcrossCategories) {
  const auto dtype = [](std::string_view operands) { return Answer("mul.Tensor", operands).dtype; };
  EXPECT_EQ(dtype("self=uint8:2/other=int8:2"), Dtype::int16);
  EXPECT_EQ(dtype("self=float16:2/other=bfloat16:2"), Dtype::float32);
  EXPECT_EQ(dtype("self=float16:2/other=float64"), Dtype::float16);
  EXPECT_EQ(dtype("self=int32:2/other=float64"), Dtype::float64);
  EXPECT_EQ(dtype("self=int32:2/other=2.5"), Dtype::float32);
  EXPECT_EQ(dtype("self=float64:2/other=1.0_2.0j"), Dtype::complex128);
  EXPECT_EQ(dtype("self=bool:2/other=3"), Dtype::int64);
}

TEST(Oracle, ValuesFollowTheLogicalIndexWhateverTheLayout) {
  EXPECT_THAT(Answer("narrow_copy.out",
                     "self=float32:6:v0+1+2+3+4+5/dim=0/start=1/length=4/out=float32:4:s2:poison")
                  .values,
              ElementsAre(1, 2, 3, 4));
  EXPECT_THAT(Answer("sum.dim_IntList", "self=int8:2x3:s1x4:o2:v1+2+3+4+5+6/dim=-2").values,
              ElementsAre(5, 7, 9));
  EXPECT_THAT(Answer("cat", "tensors=int8:2x1:v1+2,int8:0,int8:2x2:v3+4+5+6/dim=1").values,
              ElementsAre(1, 3, 4, 2, 5, 6));
  EXPECT_THAT(Answer("gather", "self=int8:2x2:v1+2+3+4/dim=0/index=int64:1x2:v1+0").values,
              ElementsAre(3, 2));
  EXPECT_THAT(Answer("mm", "self=int8:1x2:v1+2/mat2=int8:2x2:s1x2:v3+4+5+6").values,
              ElementsAre(13, 16));
}

TEST(Oracle, IntegerDivisionRoundsAsAsked) {
  const std::string operands =
      "self=int32:3:v-7+7+-2147483648/other=int32:3:v2+-2+-1/rounding_mode=";
  EXPECT_THAT(Answer("div.Tensor_mode", operands + "trunc").values, ElementsAre(-3, -3, -0x1p31));
  EXPECT_THAT(Answer("div.Tensor_mode", operands + "floor").values, ElementsAre(-4, -4, -0x1p31));
  EXPECT_TRUE(Answer("div.Tensor_mode", operands + "trunc").may_refuse);
}

TEST(Oracle, TheOtherFormsFollowFromTheFunctionalOne) {
  EXPECT_EQ(Answer("add_.Tensor", "self=float32:1/other=float32:2").validity, Validity::invalid);
  EXPECT_EQ(Answer("add_.Tensor", "self=int32:2/other=float32:2").validity, Validity::invalid);
  EXPECT_EQ(Answer("exp.out", "self=float32:2/out=float32:2:s0").validity, Validity::invalid);
  EXPECT_EQ(Answer("exp.out", "self=float32:2/out=float32:3").validity, Validity::unspecified);
  EXPECT_EQ(Answer("_foreach_add.List", "self=float32:2,float32:2/other=float32:2").validity,
            Validity::invalid);
  EXPECT_TRUE(Answer("exp.out", "self=float32:2/out=float64:2").may_refuse);
  EXPECT_FALSE(Answer("exp.out", "self=float32:2/out=float32:2:@0").may_refuse);
  EXPECT_TRUE(Answer("exp.out", "self=float32:2/out=float32:2:o1:@0").may_refuse);
}

/// Searches for strides, where the oracle reasons about them.
bool can_be_viewed(const Geometry& from, const Shape& sizes) {
  Geometry to{sizes, contiguous_strides(sizes), from.offset};
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    to.strides[axis] = sizes[axis] > 1 ? from.position(to.strides[axis]) - from.offset : 0;
  }
  for (std::int64_t i = 0; i < from.count(); ++i) {
    if (to.position(i) != from.position(i)) {
      return false;
    }
  }
  return true;
}

TEST(Oracle, ReshapeIsAViewExactlyWhenSomeStridesReachTheSameElements) {
  Random random(1);
  int views = 0;
  constexpr int rounds = 3000;
  for (int round = 0; round < rounds; ++round) {
    const Shape from = make_shape(random.coin() ? Size::small : Size::with_ones,
                                  random.between(1, 4), 0, 120, random);
    const auto layout = static_cast<Layout>(random.below(layout_count));
    const TensorSpec self{
        Dtype::int8,
        lay_out(suits(layout, from, false) ? layout : Layout::shifted, from, random.next())};
    const Shape to = regroup(from, random);
    const std::string arguments = "self=" + to_text(self) + "/shape=" + to_text(to);
    const bool is_view = Answer("reshape", arguments).view.has_value();
    ASSERT_EQ(is_view, can_be_viewed(self.geometry, to)) << arguments;
    views += is_view ? 1 : 0;
  }
  EXPECT_GT(views, 100);
  EXPECT_LT(views, rounds - 100);
}

}  // namespace
}  // namespace assay::opinfo
