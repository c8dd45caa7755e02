// Tests of the adapter through the C ABI. host.py calls `run_tests`, once for each suite.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <functional>

#include "assay/client/session.h"

namespace assay::client {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Property;
using testing::Throws;

std::string adapter_path;

auto refuses(AssayStatus status, const std::string& words) {
  return Throws<Refusal>(
      AllOf(Property(&Refusal::status, status), Property(&Refusal::what, HasSubstr(words))));
}

std::function<void()> calling(const std::string& overload, const List& arguments) {
  return [=] { call_for_all(overload, arguments); };
}

std::function<void()> opening(const std::string& option) {
  return [=] { const Session session(adapter_path, {option}); };
}

AssayKernel kernel_of(const Session& session, const char* overload) {
  const AssayOperator* op = nullptr;
  EXPECT_EQ(session.plugin().lookup(session.backend(), overload, &op), ASSAY_OK);
  return session.plugin().kernel(session.backend(), op);
}

class Adapter : public testing::Test {
 protected:
  Session session_{adapter_path, {"threads=1", "device=cpu", "import=json"}};
  Tensor x_ = tensor({3}, {1, 2, 3});
  Tensor ones_ = tensor({3}, {1});
};

TEST_F(Adapter, DescribesItself) {
  EXPECT_STREQ(session_.info().name, "torch");
  EXPECT_STREQ(session_.info().device, "cpu");
  EXPECT_THAT(session_.info().version, testing::StartsWith("2."));
  EXPECT_EQ(session_.info().capabilities & ASSAY_REDUCED_MATMUL, 0);
}

TEST_F(Adapter, RefusesBadOptionsAndDevices) {
  EXPECT_THAT(opening("treads=1"), refuses(ASSAY_INVALID_ARGUMENT, "unknown option 'treads'"));
  EXPECT_THAT(opening("threads=0"), refuses(ASSAY_INVALID_ARGUMENT, "positive integer"));
  for (const std::string device : {"cdua", "cuda:99", ""}) {
    EXPECT_THAT(opening("device=" + device),
                refuses(ASSAY_INVALID_ARGUMENT, "cannot use device '" + device + "'"));
  }
}

TEST_F(Adapter, CarriesEveryDtypeBothWays) {
  for (const DtypeTraits& entry : dtype_table) {
    const Tensor converted = call("_to_copy", {tensor({2}, {1, 0}), entry.dtype});
    EXPECT_EQ(converted.dtype(), entry.dtype);
    const Tensor back = call("_to_copy", {tensor({}, {1}, entry.dtype), Dtype::float32});
    EXPECT_THAT(back.values(), ElementsAre(1)) << entry.name;
  }
}

TEST_F(Adapter, LaysTensorsBetweenTheGuards) {
  const Tensor stepped = laid_out({Dtype::uint8, {2}, {2}, 1}, {1, 2, 3, 4}, /*guard=*/256);
  call("add_.Tensor", {stepped, 10});
  Bytes expected(516);
  std::ranges::copy(Bytes{std::byte{1}, std::byte{12}, std::byte{3}, std::byte{14}},
                    &expected[256]);
  EXPECT_EQ(stepped.buffer().contents(), expected);
  EXPECT_EQ(stepped.info().storage_bytes, 4);
}

TEST_F(Adapter, KeepsGuardedMemoryAliveForViews) {
  const Tensor view = call("view", {laid_out({Dtype::int64, {2}, {1}}, {5, 6}, 256), Ints{1, 2}});
  const Tensor reuses_the_memory = laid_out({Dtype::int64, {2}, {1}}, {7, 8}, 256);
  EXPECT_THAT(view.values(), ElementsAre(5, 6));
}

TEST_F(Adapter, SharesStorageButNoVersionWithinABuffer) {
  const Tensor twin(x_.buffer(), x_.geometry());
  const Tensor view = call("view", {x_, Ints{3, 1}});
  call("neg_", {view});
  EXPECT_TRUE(twin.shares_storage_with(x_));
  EXPECT_FALSE(ones_.shares_storage_with(x_));
  EXPECT_THAT(twin.values(), ElementsAre(-1, -2, -3));
  EXPECT_GT(x_.info().version, twin.info().version);
}

TEST_F(Adapter, ResizesAnEmptyOut) {
  const Tensor out = tensor({0}, {});
  call("neg.out", {x_, out});
  EXPECT_THAT(out.values(), ElementsAre(-1, -2, -3));
}

TEST_F(Adapter, RefusesToReadPastAStorage) {
  Bytes target(8);
  EXPECT_THAT([&] { x_.read(8, target); }, refuses(ASSAY_FAILED, "exceed a storage of 12"));
}

TEST_F(Adapter, PromotesANumberInATensorSlotAsPythonDoes) {
  const Tensor integers = tensor({1}, {3}, Dtype::int8);
  EXPECT_EQ(call("mul.Tensor", {integers, 0.5}).dtype(), Dtype::float32);
  EXPECT_EQ(call("mul.Tensor", {integers, tensor({}, {0.5}, Dtype::float64)}).dtype(),
            Dtype::float64);
  EXPECT_THAT(call("mul.Tensor", {integers, std::complex(0.0, 1.0)}).values(), ElementsAre(0, 3));
  EXPECT_EQ(call("mul.Tensor", {integers, true}).dtype(), Dtype::int8);
}

TEST_F(Adapter, PassesEnumerationsAndStrings) {
  const Tensor image =
      call("_to_copy", {tensor({1, 2, 3, 4}, {1}),
                        {},
                        abi::tagged(ASSAY_TAG_LAYOUT, ASSAY_LAYOUT_STRIDED),
                        abi::tagged(ASSAY_TAG_DEVICE, ASSAY_DEVICE_HOST),
                        false,
                        false,
                        abi::tagged(ASSAY_TAG_MEMORY_FORMAT, ASSAY_FORMAT_CHANNELS_LAST)});
  EXPECT_THAT(image.strides(), ElementsAre(24, 1, 8, 2));
  EXPECT_EQ(image.info().device, ASSAY_DEVICE_BACKEND);
  EXPECT_THAT(call("div.Scalar_mode", {x_, -2, "floor"}).values(), ElementsAre(-1, -1, -2));
}

TEST_F(Adapter, PassesAndReturnsLists) {
  const List sums = call_for_all("_foreach_add.ScalarList", {List{x_, ones_}, List{1, 0.5}});
  EXPECT_THAT(sums.at(0).list().at(1).tensor().values(), Each(1.5));
  const Tensor matrix = tensor({2, 2}, {1, 2, 3, 4});
  const List second_column = {Value(), tensor({1}, {1}, Dtype::int64)};
  EXPECT_THAT(call("index.Tensor", {matrix, second_column}).values(), ElementsAre(2, 4));
  const List masked = call_for_all("native_layer_norm_backward",
                                   {x_, x_, Ints{3}, tensor({1}, {0}), tensor({1}, {1}), ones_,
                                    ones_, List{false, false, true}});
  EXPECT_TRUE(masked.at(0).is_none());
  EXPECT_THAT(masked.at(2).tensor().values(), ElementsAre(1, 2, 3));
}

TEST_F(Adapter, ReturnsNumbers) {
  EXPECT_EQ(call_for_all("equal", {x_, x_}).at(0).tag(), ASSAY_TAG_BOOL);
  EXPECT_EQ(call_for_all("item", {tensor({}, {7}, Dtype::int16)}).at(0).integer(), 7);
  EXPECT_EQ(call_for_all("item", {tensor({}, {0.5})}).at(0).real(), 0.5);
}

TEST_F(Adapter, SeedsAFreshGenerator) {
  const auto draw = [&](int seed) {
    return call("uniform", {x_, 0, 1.0, abi::tagged(ASSAY_TAG_GENERATOR, seed)}).values();
  };
  EXPECT_EQ(draw(1), draw(1));
  EXPECT_NE(draw(1), draw(2));
}

TEST_F(Adapter, MaterialisesLazyResults) {
  const Tensor z = leaf(tensor({1}, {1, 2}, Dtype::complex64));
  const Tensor conjugate = call("_conj", {z});
  EXPECT_THAT(conjugate.values(), ElementsAre(1, -2));
  EXPECT_THAT(grad({conjugate}, {tensor({1}, {3, 4}, z.dtype())}, {z})[0]->values(),
              ElementsAre(3, -4));
  EXPECT_THAT(call("_neg_view", {x_}).values(), ElementsAre(-1, -2, -3));
  EXPECT_THAT(call("_efficientzerotensor", {Ints{2}, {}, {}, {}, {}}).values(), ElementsAre(0, 0));

  const Tensor index = tensor({3}, {2, 2, 0}, Dtype::int64);
  const Tensor gathered = call("gather", {leaf(x_), 0, index, /*sparse_grad=*/true});
  EXPECT_THAT(grad({gathered}, {ones_}, {x_})[0]->values(), ElementsAre(1, 0, 2));
}

TEST_F(Adapter, DifferentiatesTwiceAndKeepsTheGraph) {
  const Tensor cube = call("pow.Tensor_Scalar", {leaf(x_), 3});
  const Tensor unused = leaf(tensor({}, {1}));
  EXPECT_FALSE(grad({cube}, {ones_}, {x_, unused})[1].has_value());
  const Tensor first = grad({cube}, {ones_}, {x_}, /*create_graph=*/true)[0].value();
  EXPECT_THAT(first.values(), ElementsAre(3, 12, 27));
  EXPECT_THAT(grad({first, ones_}, {ones_, ones_}, {x_})[0]->values(), ElementsAre(6, 12, 18));
  EXPECT_FALSE(grad({ones_}, {ones_}, {x_})[0].has_value());
}

TEST_F(Adapter, CallsWhatIsMissingUnsupported) {
  const Tensor flags = tensor({1, 1}, {1}, Dtype::boolean);
  const Tensor half = tensor({1, 1}, {1}, Dtype::float16);
  const Tensor z = tensor({1}, {1}, Dtype::complex64);
  EXPECT_THAT(calling("add.Nothing", {}), refuses(ASSAY_UNSUPPORTED, "no overload add.Nothing"));
  EXPECT_THAT(calling("abs", {x_, x_}), refuses(ASSAY_UNSUPPORTED, "another signature"));
  EXPECT_THAT(calling("mm", {flags, flags}), refuses(ASSAY_UNSUPPORTED, "'Bool'"));
  EXPECT_THAT(calling("mm.dtype", {half, half, Dtype::float32}),
              refuses(ASSAY_UNSUPPORTED, "'CPU' backend"));
  EXPECT_THAT(calling("maximum", {z, z}), refuses(ASSAY_UNSUPPORTED, "complex"));
  const Tensor zeta = call("special_zeta", {leaf(x_), ones_});
  EXPECT_THAT([&] { grad({zeta}, {ones_}, {x_}); }, refuses(ASSAY_UNSUPPORTED, "derivative"));
}

TEST_F(Adapter, CallsFailedChecksInvalid) {
  EXPECT_THAT(calling("add.Tensor", {x_, tensor({2}, {1})}),
              refuses(ASSAY_INVALID_ARGUMENT, "must match"));
  EXPECT_THAT(calling("narrow", {x_, 1, 0, 1}), refuses(ASSAY_INVALID_ARGUMENT, "out of range"));
  EXPECT_THAT(calling("neg", {tensor({1}, {1}, Dtype::boolean)}),
              refuses(ASSAY_INVALID_ARGUMENT, "bool"));
  const Tensor saved = call("exp", {leaf(x_)});
  call("neg_", {saved});
  EXPECT_THAT([&] { grad({saved}, {ones_}, {x_}); }, refuses(ASSAY_INVALID_ARGUMENT, "modified"));
}

TEST_F(Adapter, CallsEverythingElseFailed) {
  EXPECT_THAT([] { Buffer(std::size_t{1} << 60); }, refuses(ASSAY_FAILED, "allocate"));
  EXPECT_THAT(calling("neg", {"text"}), refuses(ASSAY_FAILED, "type Tensor"));
}

TEST_F(Adapter, KeepsWarningsOffTheLog) {
  testing::internal::CaptureStderr();
  call("neg.out", {x_, tensor({1}, {0})});
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

TEST_F(Adapter, TellsWhoseKernelServesAnOverload) {
  for (const char* overload : {"add.out", "add.Tensor", "add_.Tensor", "view", "_fft_r2c"}) {
    EXPECT_EQ(kernel_of(session_, overload), ASSAY_KERNEL_NATIVE) << overload;
  }
  for (const char* overload : {"matmul", "add.Scalar", "view_copy", "_foreach_add.List"}) {
    EXPECT_EQ(kernel_of(session_, overload), ASSAY_KERNEL_COMPOSITE) << overload;
  }
}

class WithToyDevice : public testing::Test {
 protected:
  Session session_{adapter_path, {"device=toy"}};
};

TEST_F(WithToyDevice, ReachesItsKernelsAndItsFallback) {
  EXPECT_STREQ(session_.info().device, "toy:0");
  const Tensor zero = tensor({}, {0});
  EXPECT_FALSE(std::signbit(call("neg", {zero}).values().at(0)));
  EXPECT_THAT(call("cos", {zero}).values(), ElementsAre(1));
}

TEST_F(WithToyDevice, TellsItsKernelsFromCompositesAndItsFallback) {
  for (const char* overload : {"exp", "neg", "relu", "sin"}) {
    EXPECT_EQ(kernel_of(session_, overload), ASSAY_KERNEL_NATIVE) << overload;
  }
  for (const char* overload : {"exp_", "add.Tensor", "matmul"}) {
    EXPECT_EQ(kernel_of(session_, overload), ASSAY_KERNEL_COMPOSITE) << overload;
  }
  for (const char* overload : {"exp.out", "add.out", "view"}) {
    EXPECT_EQ(kernel_of(session_, overload), ASSAY_KERNEL_FALLBACK) << overload;
  }
}

using WithWrongKernel = Adapter;

TEST_F(WithWrongKernel, ReachesItForwardAndBackward) {
  const Tensor zero = tensor({}, {0});
  const Tensor x = leaf(tensor({}, {0}));
  const Tensor negated = call("neg", {x});
  EXPECT_FALSE(std::signbit(negated.values().at(0)));
  EXPECT_FALSE(std::signbit(grad({negated}, {zero}, {x})[0]->values().at(0)));
  EXPECT_TRUE(std::signbit(call("neg_", {zero}).values().at(0)));
}

using WithOddMode = Adapter;

TEST_F(WithOddMode, ReachesItForwardAndBackward) {
  const Tensor product = call("mul.Tensor", {leaf(x_), 2});
  EXPECT_THAT(product.values(), ElementsAre(102, 104, 106));
  EXPECT_THAT(grad({product}, {ones_}, {x_})[0]->values(), Each(102));
}

TEST_F(WithOddMode, HidesItsOwnWork) {
  EXPECT_THAT(call("_conj", {tensor({1}, {1, 2}, Dtype::complex64)}).values(), ElementsAre(1, -2));
}

TEST_F(WithOddMode, HidesCallsThatPythonCouldNotPassOn) {
  EXPECT_THAT(call("eq.Tensor", {x_, 2}).values(), ElementsAre(0, 1, 0));
  EXPECT_THAT(calling("eq.Tensor", {x_, x_}), refuses(ASSAY_FAILED, "the mode saw aten.eq"));
}

TEST_F(WithOddMode, SortsPythonExceptionsByType) {
  const auto raising = [](int error) { return calling("exp", {tensor({error}, {1})}); };
  EXPECT_THAT(raising(0), refuses(ASSAY_UNSUPPORTED, "NotImplementedError: raised on purpose"));
  EXPECT_THAT(raising(1), refuses(ASSAY_INVALID_ARGUMENT, "ValueError"));
  EXPECT_THAT(raising(2), refuses(ASSAY_INVALID_ARGUMENT, "RuntimeError"));
  EXPECT_THAT(raising(3), refuses(ASSAY_FAILED, "KeyError"));
  EXPECT_THAT(raising(4), refuses(ASSAY_FAILED, "OutOfMemoryError"));
  const Tensor rectified = call("relu", {leaf(x_)});
  EXPECT_THAT([&] { grad({rectified}, {ones_}, {x_}); },
              refuses(ASSAY_FAILED, "AssertionError: the mode saw aten."));
  EXPECT_THAT(call("relu", {ones_}).values(), Each(1)) << "an error was left pending";
}

}  // namespace
}  // namespace assay::client

extern "C" [[gnu::visibility("default")]] int run_tests(int argc, char** argv) {
  assay::client::adapter_path = argv[argc - 1];
  testing::InitGoogleTest(&argc, argv);
  const int status = RUN_ALL_TESTS();
  return testing::UnitTest::GetInstance()->test_to_run_count() > 0 ? status : 1;
}

/// Prints its arguments, and returns how many there are.
extern "C" [[gnu::visibility("default")]] int echo(int argc, char** argv) {
  for (const char* word : std::span(argv, argc)) {
    std::puts(word);
  }
  return argc;
}
