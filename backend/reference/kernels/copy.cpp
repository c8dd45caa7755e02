#include "assay/reference/kernels/copy.h"

#include "assay/reference/core/geometry.h"
#include "assay/reference/cpu/block.h"
#include "assay/reference/kernels/walk.h"

namespace assay::reference {
namespace {

Tensor transfer_to(Device device, const Tensor& source) {
  const Tensor dense =
      source.is_contiguous() ? source : copy_as(source, source.dtype(), source.device());
  Tensor moved = empty(source.sizes(), source.dtype(), device);
  const Transfer transfer = {moved.data(), dense.data(), moved.storage().bytes()};
  if (device == Device::cpu) {
    driver(source.device()).download({&transfer, 1});
  } else {
    driver(device).upload(transfer);
  }
  return moved;
}

[[gnu::noinline]] void fill_from_host(const Tensor& target, const Tensor& source) {
  AnyElement element = {};
  cpu::convert_loop(source.dtype(), target.dtype())(element.bytes, 0, source.data(), 0, 1);
  driver(target.device()).fill(Walk(target.sizes(), {target}), element);
}

/// Up to this many elements, planning a walk costs more than it saves.
constexpr std::int64_t few_elements = 32;

void copy_few(cpu::ConvertLoop convert, const Tensor& target, const Tensor& source, int dim,
              std::byte* to, const std::byte* from) {
  const std::int64_t size = target.size(dim);
  const std::int64_t to_step = target.stride(dim) * target.item_size();
  const std::int64_t from_step = source.stride(dim) * source.item_size();
  if (dim + 1 == target.rank()) {
    convert(to, to_step, from, from_step, size);
    return;
  }
  for (std::int64_t i = 0; i < size; ++i) {
    copy_few(convert, target, source, dim + 1, to + i * to_step, from + i * from_step);
  }
}

const std::byte* end_of(const Tensor& tensor) {
  return tensor.data() + extent(tensor.sizes(), tensor.strides()) * tensor.item_size();
}

bool coincide(const Tensor& first, const Tensor& second) {
  if (first.data() != second.data() || first.item_size() != second.item_size() ||
      first.numel() != second.numel()) {
    return false;
  }
  const Walk walk(first.sizes(), {first, second});
  return std::all_of(walk.dims, walk.dims + walk.rank,
                     [](const Walk::Dimension& dim) { return dim.steps[0] == dim.steps[1]; });
}

}  // namespace

void copy_elements(const Tensor& target, const Tensor& source) {
  if (target.numel() == 0) {
    return;
  }
  if (source.numel() == 1 && source.device() == Device::cpu &&
      (target.device() != Device::cpu || target.numel() > few_elements)) [[unlikely]] {
    fill_from_host(target, source);
  } else if (source.device() != target.device()) [[unlikely]] {
    copy_elements(target, transfer_to(target.device(), source));
  } else if (target.device() == Device::cpu && target.numel() <= few_elements &&
             target.rank() > 0 && same(target.sizes(), source.sizes())) {
    copy_few(cpu::convert_loop(source.dtype(), target.dtype()), target, source, 0, target.data(),
             source.data());
  } else {
    driver(target.device()).copy(Walk(target.sizes(), {target, source}));
  }
}

Tensor copy_as(const Tensor& source, Dtype dtype, Device device) {
  Tensor copy = empty(source.sizes(), dtype, device);
  copy_elements(copy, source);
  return copy;
}

Tensor in_dtype(const Tensor& source, Dtype dtype) {
  return source.dtype() == dtype ? source : copy_as(source, dtype, source.device());
}

void check_writable(const Tensor& target) {
  if (target.is_contiguous()) {
    return;
  }
  for (int d = 0; d < target.rank(); ++d) {
    if (target.stride(d) == 0 && target.size(d) > 1) {
      refuse("the tensor to write has stride 0 in dimension {}, so its elements share memory", d);
    }
  }
}

Tensor safe_to_read(const Tensor& input, const Tensor& target) {
  if (!input.shares_storage(target) || target.numel() == 0 || end_of(input) <= target.data() ||
      end_of(target) <= input.data() || coincide(target, input)) {
    return input;
  }
  if (is_dense(input) && is_dense(target)) {
    refuse("an input partly overlaps the tensor to write; clone it first");
  }
  return copy_as(input, input.dtype(), input.device());
}

Tensor full(IntList sizes, const Scalar& value, Dtype dtype, Device device) {
  Tensor result = empty(sizes, dtype, device);
  if (result.numel() == 1 && device == Device::cpu) {
    value.write(result.data(), dtype);
  } else {
    copy_elements(result, full({}, value, dtype, Device::cpu));
  }
  return result;
}

}  // namespace assay::reference
