// How tensors on the device and on the host go together.
#include "cuda_fixture.h"

namespace assay::reference {
namespace {

using testing::ElementsAre;

TEST_F(CUDA_SUITE, AHostZeroDimTensorGoesWithDeviceLists) {
  const std::vector list = {on_device(vector_of({1, 2})), on_device(vector_of({3}))};
  _foreach_add_(list, full({}, 10, Dtype::float32), 2);
  _foreach_add_(list, on_device(full({}, 100, Dtype::float32)));
  EXPECT_THAT(values(cat(list)), ElementsAre(121, 122, 123));
  EXPECT_THAT([&] { add(list[1], vector_of({1})); }, refused_with("got cuda and cpu"));
}

TEST_F(CUDA_SUITE, AnIndexOutOfRangeIsRefusedBeforeItIsFollowed) {
  const Tensor self = on_device(vector_of({1, 2}));
  const auto index = [&](std::int64_t value) { return on_device(from_values({1}, Ints{value})); };
  EXPECT_THAT([&] { gather(self, 0, index(INT64_MIN)); }, refused_with("is out of range"));
  EXPECT_THAT([&] { gather(self, 0, index(2)); }, refused_with("index 2 is out of range"));
  EXPECT_THAT(values(gather(self, 0, index(1))), ElementsAre(2));
}

TEST_F(CUDA_SUITE, GradientsReturnToTheDeviceOfTheirTensor) {
  const Tensor x = require_grad(vector_of({1, 2}));
  backward(sum(pow(_to_copy(x, Dtype::float32, std::nullopt, Device::cuda), 2)));
  EXPECT_EQ(grad_of(x).device(), Device::cpu);
  EXPECT_THAT(values(grad_of(x)), ElementsAre(2, 4));
}

}  // namespace
}  // namespace assay::reference
