// How often the CUDA backend launches and waits, as the emulated GPU counts it.
#include "assay/reference/kernels/batch.h"
#include "cuda_fixture.h"
#include "emulated_launch.h"

namespace assay::reference {
namespace {

/// The launches that a call makes. It must not wait for the device.
std::int64_t launches_of(const auto& call) {
  cuda::activity = {};
  call();
  EXPECT_EQ(cuda::activity.waits, 0);
  return cuda::activity.launches;
}

std::vector<Tensor> list_of(int members, std::int64_t length) {
  std::vector<Tensor> list(members);
  std::ranges::generate(list, [&] { return full({length}, 1, Dtype::float32, Device::cuda); });
  return list;
}

TEST_F(CUDA_SUITE, AThousandMembersAndAZeroDimTensorTakeOneTableAndOneKernel) {
  const std::vector<Tensor> list = list_of(1000, 8);
  const Tensor two = full({}, 2, Dtype::float32, Device::cuda);
  EXPECT_EQ(launches_of([&] { _foreach_add_(list, two); }), 2);
  EXPECT_THAT(values(cat(list)), testing::Each(3));
}

TEST_F(CUDA_SUITE, EveryKindOfForeachLaunchesAsOftenForManyMembersAsForFew) {
  const auto count_all = [](int members) {
    const std::vector<Tensor> a = list_of(members, 13);
    const std::vector<Tensor> b = list_of(members, 13);
    const std::vector<Tensor> out = list_of(members, 13);
    const std::vector<Scalar> scalars(members, 2.5);
    const Tensor on_host = full({members}, 2, Dtype::float32);
    return Ints{launches_of([&] { _foreach_exp(a); }),
                launches_of([&] { _foreach_pow(2, a); }),
                launches_of([&] { _foreach_lerp_(a, b, scalars); }),
                launches_of([&] { _foreach_addcdiv_(a, b, b, on_host); }),
                launches_of([&] { _foreach_maximum_out(out, a, b); }),
                launches_of([&] { _foreach_clone(a); }),
                launches_of([&] { _foreach_copy_(a, b); }),
                launches_of([&] { _foreach_zero_(a); }),
                launches_of([&] { _foreach_max(a); }),
                launches_of([&] { _foreach_norm(a, 2); }),
                launches_of([&] { _foreach_norm(a, 3); })};
  };
  EXPECT_EQ(count_all(40), count_all(3));
}

TEST_F(CUDA_SUITE, SmallUploadsDoNotWait) {
  EXPECT_EQ(launches_of([] { from_values({1000}, Ints(1000), Device::cuda); }), 0);
}

TEST_F(CUDA_SUITE, AKernelThatFollowsAHostPointerCrashes) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto write_to = [](const Tensor& tensor) {
    cuda::launch(1, [target = tensor.data()](std::int64_t) { *target = std::byte{7}; });
  };
  const Tensor on_device = zeros({1}, Dtype::uint8, Device::cuda);
  write_to(on_device);
  EXPECT_THAT(values(on_device), testing::ElementsAre(7));
  EXPECT_DEATH(write_to(zeros({1}, Dtype::uint8)), "");
}

TEST_F(CUDA_SUITE, MemoryThatAHeldLaunchUsesIsNotHandedOutAgain) {
  const std::vector<Tensor> list = list_of(2, 64);
  Tensor temporary = full({64}, 5, Dtype::float32, Device::cuda);
  in_batch(Device::cuda, [&] {
    add_(list[0], temporary);
    add_(list[1], temporary);
    temporary = {};
  });
  EXPECT_THAT(values(cat(list)), testing::Each(6));
}

}  // namespace
}  // namespace assay::reference
