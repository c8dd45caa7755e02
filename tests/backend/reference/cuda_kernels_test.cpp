// Holds each CUDA kernel to the CPU backend, at the sizes and alignments where its plan changes.
// Values are small integers, so most results are exact in any order.
#include "cuda_fixture.h"

namespace assay::reference {
namespace {

using testing::ElementsAre;

constexpr Dtype floats[] = {Dtype::float32, Dtype::bfloat16, Dtype::float16, Dtype::float64};

TEST_F(CUDA_SUITE, MapsAgreeWithTheHostAtEveryAlignmentAndBroadcast) {
  for (int trial = 0; trial < 160; ++trial) {
    const Dtype dtype = floats[trial % 4];
    const std::int64_t rows = 1 + random_.below(trial % 3 == 0 ? 90 : 3);
    const std::int64_t columns = 8 * (1 + random_.below(16)) + random_.below(2) * random_.below(8);
    const std::int64_t pitch = 160 + (random_.below(5) == 0 ? 2 : 0);
    const auto placed = [&](const Tensor& host) {
      return Random::padded(uploaded(host), random_.below(5) == 0 ? 1 : 8, pitch);
    };
    const Ints shapes[] = {{rows, columns}, {columns}, {rows, 1}, {1}};
    const Tensor a = random_.dense(shapes[0], dtype);
    const Tensor b = random_.dense(shapes[random_.below(4)], dtype);
    expect_same(add(uploaded(a), uploaded(b), 2), add(a, b, 2));
    expect_same(addcmul(placed(a), placed(b), placed(a), 3), addcmul(a, b, a, 3));
    expect_same(lt(placed(a), placed(b)), lt(a, b));

    const Tensor target = placed(a);
    mul_(target, placed(b));
    const Tensor memory = as_strided(target, {rows, pitch}, {pitch, 1}, 0);
    expect_same(target, mul(a, b));
    EXPECT_THAT(values(sum(eq(memory, 99))), ElementsAre(rows * (pitch - columns)));
  }
}

TEST_F(CUDA_SUITE, CopiesAndFillsAgreeWithTheHostInEveryDtype) {
  for (int trial = 0; trial < 96; ++trial) {
    const Dtype dtype = dtype_table[trial % 12].dtype;
    const std::int64_t columns = trial < 48 ? 16 * (1 + random_.below(8)) : 100 + random_.below(28);
    const Tensor host = random_.dense({1 + random_.below(60), 160}, dtype);
    const Tensor device = uploaded(host);
    const std::int64_t start = random_.below(4) == 0 ? 3 : 16;
    expect_same(narrow_copy(device, 1, start, columns), narrow_copy(host, 1, start, columns));
    expect_same(flip(device, {trial % 2}), flip(host, {trial % 2}));
    for (const Tensor& both : {host, device}) {
      copy_(narrow(both, 1, start, columns), clone(narrow(both, 1, 0, 1)));
      fill_(narrow(both, 1, 32, columns), 1);
    }
    expect_same(device, host);
  }
}

TEST_F(CUDA_SUITE, TransposedCopiesAgreeWithTheHost) {
  for (int trial = 0; trial < 36; ++trial) {
    const Ints shape = {1 + random_.below(2), 16 + random_.below(70), 1 + random_.below(3),
                        16 + random_.below(70)};
    const Tensor host = random_.dense(shape, dtype_table[trial % 12].dtype);
    const Ints order = random_.permutation(4);
    expect_same(clone(permute(uploaded(host), order), MemoryFormat::contiguous),
                permute(host, order));
    expect_same(on_device(host), host);
  }
}

TEST_F(CUDA_SUITE, ReductionsOfOneToThreePassesAgreeWithTheHost) {
  const Ints shapes[] = {{3, 64, 2},  {65, 3, 5},    {2, 9001, 3},
                         {70, 2, 72}, {300, 1, 132}, {3, 0, 4}};
  for (const Ints& shape : shapes) {
    for (const Dtype dtype : {Dtype::int8, Dtype::float16, Dtype::float32, Dtype::complex128}) {
      const Tensor host = random_.dense(shape, dtype);
      for (const Tensor& device : {uploaded(host), on_device(host)}) {
        for (const Ints& dims : {Ints{0}, {1}, {2}, {0, 2}, {}}) {
          expect_same(sum(device, IntList(dims)), sum(host, IntList(dims)));
        }
      }
    }
  }
  const Tensor ones = expand(uploaded(full({128}, 1, Dtype::float32)), {66000, 128});
  EXPECT_THAT(values(sum(ones, IntList{0})), testing::Each(66000));
}

TEST_F(CUDA_SUITE, AnExtremeIsFoundWhereverItLies) {
  for (int trial = 0; trial < 24; ++trial) {
    const Tensor host = random_.dense({4 * (1 + random_.below(150)), 8}, floats[trial % 4]);
    fill_(select(view(host, {-1}), 0, random_.below(host.numel())), 50);
    for (const Ints& dims : {Ints{0}, {1}, {}}) {
      expect_same(amax(uploaded(host), dims), amax(host, dims));
    }
  }
}

/// Lines for a thread, a warp, a block's registers and memory, and the whole device.
const Ints lines[] = {{5, 32, 1},   {2, 33, 3},    {2, 513, 1},  {3, 4096, 1},
                      {1, 8193, 2}, {2, 40000, 1}, {1, 33, 8192}};

TEST_F(CUDA_SUITE, SoftmaxAndLayerNormAgreeWithTheHost) {
  for (const Ints& shape : lines) {
    for (const Dtype dtype : {Dtype::float32, Dtype::float64}) {
      const double tolerance = dtype == Dtype::float32 ? 2e-5 : 1e-11;
      const Tensor host = random_.dense(shape, dtype);
      const Tensor device = uploaded(host);
      expect_close(_log_softmax(device, 1, false), _log_softmax(host, 1, false), tolerance);
      expect_close(mul(_softmax(device, 1, false), shape[1]),
                   mul(_softmax(host, 1, false), shape[1]), 10 * tolerance);
      if (shape[2] == 1) {
        const Ints row = {shape[1], 1};
        const Tensor weight = random_.dense(row, dtype);
        const Tensor bias = random_.dense(row, dtype);
        const auto got = native_layer_norm(device, row, uploaded(weight), uploaded(bias), 1e-5);
        const auto expected = native_layer_norm(host, row, weight, bias, 1e-5);
        for (int i = 0; i < 3; ++i) {
          expect_close(got[i], expected[i], tolerance);
        }
      }
    }
  }
}

TEST_F(CUDA_SUITE, ScansAgreeWithTheHost) {
  for (const Ints& shape : lines) {
    for (const Dtype dtype : {Dtype::int32, Dtype::float32, Dtype::complex128}) {
      const Tensor host = random_.dense(shape, dtype);
      expect_same(cumsum(uploaded(host), 1), cumsum(host, 1));
      const Tensor signs = where(eq(host, 0), -1, ones_like(host));
      expect_same(cumprod(uploaded(signs), 1), cumprod(signs, 1));
    }
  }
  const Tensor zeros = uploaded(full({5000}, -0.0, Dtype::float32));
  EXPECT_THAT(values(all(signbit(cumsum(zeros, 0)))), ElementsAre(1));
}

TEST_F(CUDA_SUITE, SortsAreStableAndPutNanLast) {
  const Tensor special = vector_of({NAN, 0.0, -NAN, -0.0, HUGE_VAL, -HUGE_VAL, 0.0, -1e-40, 1e-40});
  for (const Dtype dtype : {Dtype::int8, Dtype::int64, Dtype::float32, Dtype::float64}) {
    for (const Ints& shape : {Ints{1, 300}, {2, 1}, {5, 77}, {256, 9}, {257, 9}}) {
      const Tensor host = random_.dense(shape, dtype);
      if (is_inexact(dtype) && shape[1] >= special.numel()) {
        copy_(narrow(host, 1, 0, special.numel()), special);
      }
      for (const bool descending : {false, true}) {
        expect_same(sort(on_device(host), 1, descending)[1], sort(host, 1, descending)[1]);
      }
    }
  }
}

TEST_F(CUDA_SUITE, ScatteredSumsKeepSubnormals) {
  const double tiny = 0x1p-140;
  const double least_normal = 0x1p-126;
  const Tensor places = from_values({5}, Ints{0, 1, 2, 3, 4});
  const Tensor self = vector_of({tiny, 0, tiny, least_normal + tiny, 3 * 0x1p-128});
  const Tensor source = vector_of({0, tiny, tiny, -least_normal, -0x1p-102});
  for (const Dtype dtype : {Dtype::float32, Dtype::complex64}) {
    const Tensor target = copy_as(self, dtype, Device::cuda);
    index_add_(target, 0, uploaded(places), copy_as(source, dtype, Device::cuda));
    expect_same(target, copy_as(add(self, source), dtype, Device::cpu));
  }
}

TEST_F(CUDA_SUITE, TransfersOfAnySizeArriveThoughTheyFillTheStagingMemory) {
  std::vector<Tensor> sent;
  for (const std::int64_t length : {1, 300'000, 300'000, 0, 300'000, 300'000, 1'100'000, 7}) {
    sent.push_back(add(arange(length, Dtype::int32), std::ssize(sent)));
  }
  const std::vector<Tensor> on_device = uploaded(sent);
  std::vector<Tensor> received;
  std::vector<Transfer> transfers;
  for (const Tensor& tensor : on_device) {
    received.push_back(zeros(tensor.sizes(), Dtype::int32));
    transfers.push_back({received.back().data(), tensor.data(), tensor.storage().bytes()});
  }
  driver(Device::cuda).download(transfers);
  EXPECT_TRUE(all(eq(cat(received), cat(sent))).item().to<bool>());
}

TEST_F(CUDA_SUITE, ForeachAgreesWithTheHostOnListsOfAnyLengthsAndDtypes) {
  for (int trial = 0; trial < 24; ++trial) {
    const bool mixed = trial % 3 == 2;
    std::vector<Tensor> first;
    std::vector<Tensor> second;
    std::vector<Scalar> scalars;
    for (int i = 0; i < (trial < 2 ? 1100 : 30); ++i) {
      const Dtype dtype = floats[mixed ? i / 7 % 4 : trial % 4];
      const Ints shape = {1 + random_.below(i % 29 == 0 && trial >= 2 ? 20000 : 24)};
      first.push_back(random_.dense(shape, dtype));
      second.push_back(random_.dense(shape, dtype));
      scalars.emplace_back(random_.below(5) - 2);
    }
    std::vector<Tensor> a = uploaded(first);
    const std::vector<Tensor> b = uploaded(second);
    a[4] = Random::padded(a[4], 1, a[4].numel() + 1);
    a[9] = mixed ? random_.scattered(a[9]) : a[9];
    const auto expect_alike = [](TensorList got, TensorList expected) {
      expect_same(cat(got), cat(expected));
    };
    const Tensor three = full({}, 3, first[0].dtype());
    expect_alike(_foreach_mul(a, uploaded(three)), _foreach_mul(first, three));
    expect_alike(_foreach_addcmul(a, b, b, scalars),
                 _foreach_addcmul(first, second, second, scalars));
    if (trial >= 2) {
      expect_same(stack(_foreach_norm(a, 1)), stack(_foreach_norm(first, 1)));
      expect_same(stack(_foreach_max(a)), stack(_foreach_max(first)));
    }
    _foreach_add_(a, b);
    expect_alike(a, _foreach_add(first, second));
    _foreach_copy_(a, b);
    _foreach_zero_(b);
    expect_alike(a, second);
    expect_alike(b, _foreach_mul(second, 0));
  }
}

TEST_F(CUDA_SUITE, ForeachOnOverlappingMembersEqualsALoop) {
  for (int trial = 0; trial < 100; ++trial) {
    const Tensor host = random_.dense({12, 8}, Dtype::float32);
    const Tensor device = uploaded(host);
    const Ints written = {random_.below(12), random_.below(12), random_.below(12)};
    const Ints read = {random_.below(12), random_.below(12), random_.below(12)};
    for (const Tensor& rows : {host, device}) {
      const auto chosen = [&](const Ints& which) {
        return std::vector{select(rows, 0, which[0]), select(rows, 0, which[1]),
                           select(rows, 0, which[2])};
      };
      _foreach_add_(chosen(written), chosen(read));
      _foreach_add_out(chosen(read), chosen(written), ScalarList{1, 2, 3});
    }
    expect_same(device, host);
  }
}

TEST_F(CUDA_SUITE, ForeachWritesTheMembersBeforeOneThatIsRefused) {
  const std::vector list = uploaded({vector_of({1}), vector_of({2}), zeros({1}, Dtype::int32)});
  EXPECT_THAT([&] { _foreach_add_(list, 0.5); }, refused_with("cannot be stored"));
  EXPECT_THAT(values(cat(list)), ElementsAre(1.5, 2.5, 0));
}

}  // namespace
}  // namespace assay::reference
