#include <assay/api/kernels.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <bit>

#include "assay/api/schema.h"
#include "assay/opinfo/number/codec.h"
#include "assay/opinfo/number/formats.h"

namespace assay::kernels {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

template <class Half>
void expect_rounding_of_the_oracle() {
  const auto expect_same = [](float value) {
    const float rounded = Half(value);
    ASSERT_EQ(rounded, opinfo::round_to(dtype_of<Half>, value)) << value;
    ASSERT_EQ(std::signbit(rounded), std::signbit(value));
  };
  float previous = 0;
  for (int code = 0; code < 1 << 16; ++code) {
    const auto half = std::bit_cast<Half>(static_cast<std::uint16_t>(code));
    const double exact =
        opinfo::decode(dtype_of<Half>, reinterpret_cast<const std::byte*>(&half)).re;
    if (std::isnan(exact)) {
      ASSERT_TRUE(std::isnan(static_cast<float>(Half(static_cast<float>(half)))));
      continue;
    }
    ASSERT_EQ(static_cast<float>(half), exact);
    const auto tie = static_cast<float>((exact + previous) / 2);
    previous = half;
    for (const float value :
         {previous, tie, std::nextafter(tie, INFINITY), std::nextafter(tie, -INFINITY)}) {
      expect_same(value);
    }
  }
  for (const float value : {65519.0F, 65520.0F, 1e10F, 0x1.FEFFFEp127F, 0x1.FFp127F, 1e-45F}) {
    expect_same(value);
  }
}

TEST(KernelElements, HalfTypesHoldEveryValueAndRoundEveryTieToEven) {
  expect_rounding_of_the_oracle<Float16>();
  expect_rounding_of_the_oracle<BFloat16>();
}

TEST(KernelSchemas, AreFoundWithoutTheLibrary) {
  for (const Schema& schema : schemas()) {
    EXPECT_EQ(detail::schema_of(schema.name).value().text, schema.text);
  }
  EXPECT_FALSE(detail::schema_of("add"));
}

using Floats = Tensor<float>;

Floats unary(const Floats& self) { return self; }

template <class... Kernels>
std::string refusal_of(const std::string& overload, Kernels... kernels) {
  try {
    Library().add(overload, kernels...);
  } catch (const std::logic_error& error) {
    return error.what();
  }
  return "accepted";
}

TEST(KernelLibrary, RefusesAnUnknownNameWithTheOverloadsThatThereAre) {
  EXPECT_THAT(refusal_of("add", unary),
              AllOf(HasSubstr("no overload is named 'add'"), HasSubstr("add.Tensor(Tensor self")));
  EXPECT_THAT(refusal_of("rellu", unary), HasSubstr("assay list"));
  EXPECT_THAT(refusal_of("", unary), HasSubstr("assay list"));
}

TEST(KernelLibrary, RefusesAKernelThatDoesNotFitItsSchema) {
  EXPECT_EQ(refusal_of("relu", unary), "accepted");
  EXPECT_EQ(refusal_of("add.Tensor", unary),
            "the kernel for add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor has "
            "1 parameter, not 3");
  EXPECT_THAT(refusal_of("mul.Tensor", [](Floats self, float) { return self; }),
              HasSubstr("has float32 as parameter 2, which does not fit `Tensor other`"));
  EXPECT_THAT(refusal_of("clamp", [](Floats self, float, float) { return self; }),
              HasSubstr("does not fit `Scalar? min=None`"));
  EXPECT_THAT(refusal_of("flip", [](Floats self, std::int64_t) { return self; }),
              HasSubstr("does not fit `int[] dims`"));
  EXPECT_THAT(refusal_of("relu", [](const Floats&) {}), HasSubstr("has 0 results, not 1"));
  EXPECT_THAT(refusal_of("relu", [](const Floats&) { return true; }),
              HasSubstr("has bool as result 1"));
  EXPECT_THAT(refusal_of("relu_", unary), HasSubstr("return void"));
  EXPECT_THAT(refusal_of("relu", unary, unary), HasSubstr("is the second for float32"));
  EXPECT_THAT(refusal_of("relu", [](AnyTensor self) { return self; }),
              HasSubstr("name its dtypes"));
}

TEST(KernelLibrary, RefusesToDeclareWhatItCannotOffer) {
  Library library;
  library.declare(ASSAY_CAN_VALIDATE | ASSAY_FLUSHES_SUBNORMALS);
  EXPECT_THAT([&] { library.declare(ASSAY_CAN_STRIDED); },
              ThrowsMessage<std::logic_error>(HasSubstr("plugin.h")));
}

TEST(KernelTensors, CheckTheirIndicesAndDimensions) {
  const Floats matrix = Floats::full({2, 3}, 0);
  matrix(1, 0) = 5;
  EXPECT_THAT(matrix, ElementsAre(0, 0, 0, 5, 0, 0));
  EXPECT_THROW(matrix(0, 3), std::out_of_range);
  EXPECT_THROW(matrix(-1, 0), std::out_of_range);
  EXPECT_THROW(matrix(0), std::out_of_range);
  EXPECT_THROW(matrix(0, 0, 0), std::out_of_range);
  EXPECT_THROW(matrix.size(-3), std::invalid_argument);
  EXPECT_THROW(Floats::empty({2, -1}), std::invalid_argument);
  EXPECT_THROW(Floats::empty({1L << 32, 1L << 32}), std::invalid_argument);
  EXPECT_THROW(broadcast(matrix, Floats::empty({2})), std::invalid_argument);
  EXPECT_THROW(expand(matrix, {3}), std::invalid_argument);
}

}  // namespace
}  // namespace assay::kernels
