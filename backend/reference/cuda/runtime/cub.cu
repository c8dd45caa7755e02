// The calls to CUB, which is slow to compile and so is seen by this file alone.
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "assay/reference/core/factories.h"
#include "assay/reference/cuda/primitives.h"
#include "assay/reference/cuda/runtime/status.h"
#include "assay/reference/cuda/start.h"

namespace assay::reference::cuda {
namespace {

/// Makes a call of the form `call(scratch, bytes, stream)`, after asking it how much it needs.
template <class Call>
void with_scratch(const char* action, const Call& call) {
  const Stream stream = current_stream();
  std::size_t bytes = 0;
  check(call(nullptr, bytes, stream), action);
  const Storage scratch(std::max<std::size_t>(bytes, 1), Device::cuda);
  check(call(scratch.data(), bytes, stream), action);
}

template <class T>
struct Widen {
  using Wide = typename RunningTotal<T>::Wide;
  ASSAY_HOST_DEVICE Wide operator()(T value) const { return cast<Wide>(value); }
};

template <class T>
struct Join {
  using Wide = typename RunningTotal<T>::Wide;
  ASSAY_HOST_DEVICE Wide operator()(Wide first, Wide second) const {
    return RunningTotal<T>::join(how, first, second);
  }

  Combine how;
};

/// Any nonzero byte, since view.dtype can make such bools.
struct IsTrue {
  ASSAY_HOST_DEVICE bool operator()(std::uint8_t byte) const { return byte != 0; }
};

template <class T>
void scan_elements(const LineScan& scan, std::int64_t first) {
  with_scratch("scan", [&](void* scratch, std::size_t& bytes, Stream stream) {
    const T* const input = scan.input.as<T>() + first;
    return cub::DeviceScan::InclusiveScan(scratch, bytes,
                                          thrust::make_transform_iterator(input, Widen<T>()),
                                          scan.output.as<T>() + first, Join<T>{scan.how},
                                          static_cast<int>(scan.lines.length), stream);
  });
}

template <class T>
T* elements_of(const Tensor& tensor) {
  return Elements(tensor).as<T>();
}

}  // namespace

void scan_one_line(const LineScan& scan, std::int64_t line) {
  visit_compute_dtype(
      scan.dtype, [&](auto zero) { scan_elements<decltype(zero)>(scan, scan.lines.start(line)); });
}

void sort_pairs(Tensor& keys, Tensor& values, int bits) {
  const Tensor sorted_keys = empty(keys.sizes(), Dtype::int64, Device::cuda);
  const Tensor sorted_values = empty(keys.sizes(), Dtype::int64, Device::cuda);
  with_scratch("sort", [&](void* scratch, std::size_t& bytes, Stream stream) {
    return cub::DeviceRadixSort::SortPairs(
        scratch, bytes, elements_of<const std::uint64_t>(keys),
        elements_of<std::uint64_t>(sorted_keys), elements_of<const std::int64_t>(values),
        elements_of<std::int64_t>(sorted_values), keys.numel(), 0, bits, stream);
  });
  keys = sorted_keys;
  values = sorted_values;
}

void select_true(const Tensor& mask, const Tensor& positions) {
  const Tensor count = empty({}, Dtype::int64, Device::cuda);
  with_scratch("find nonzero elements", [&](void* scratch, std::size_t& bytes, Stream stream) {
    return cub::DeviceSelect::Flagged(
        scratch, bytes, thrust::counting_iterator<std::int64_t>(0),
        thrust::make_transform_iterator(elements_of<const std::uint8_t>(mask), IsTrue()),
        elements_of<std::int64_t>(positions), elements_of<std::int64_t>(count), mask.numel(),
        stream);
  });
}

}  // namespace assay::reference::cuda
