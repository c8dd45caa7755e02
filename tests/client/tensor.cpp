#include "assay/client/tensor.h"

#include <functional>
#include <numeric>

#include "assay/client/elements.h"
#include "assay/client/session.h"

namespace assay::client {
namespace {

/// The handle, to be released through the present session.
template <class Handle>
std::shared_ptr<Handle> shared(Handle* handle,
                               void (*AssayPlugin::*release)(AssayBackend*, Handle*)) {
  return {handle, [&session = Session::current(), release](Handle* owned) {
            (session.plugin().*release)(session.backend(), owned);
          }};
}

std::int64_t item_at(const Ints& items, std::int64_t index) {
  return items.at(index < 0 ? index + std::ssize(items) : index);
}

}  // namespace

std::int64_t product(std::span<const std::int64_t> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{1}, std::multiplies());
}

Ints contiguous_strides(const Ints& sizes) {
  Ints strides(sizes.size(), 1);
  for (std::int64_t d = std::ssize(sizes) - 1; d > 0; --d) {
    strides[d - 1] = strides[d] * std::max<std::int64_t>(sizes[d], 1);
  }
  return strides;
}

Ints Geometry::positions() const {
  Ints outer(product(sizes) == 0 ? 0 : 1, offset);
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    Ints inner;
    inner.reserve(outer.size() * sizes[d]);
    for (const std::int64_t start : outer) {
      for (std::int64_t i = 0; i < sizes[d]; ++i) {
        inner.push_back(start + i * strides[d]);
      }
    }
    outer = std::move(inner);
  }
  return outer;
}

std::int64_t Geometry::extent() const {
  std::int64_t last = offset;
  for (std::size_t d = 0; d < sizes.size(); ++d) {
    last += (sizes[d] - 1) * strides[d];
  }
  return product(sizes) == 0 ? 0 : last + 1;
}

Buffer::Buffer(std::size_t bytes, std::size_t guard, AssayDevice device)
    : bytes_(bytes), guard_(guard) {
  AssayBuffer* handle = nullptr;
  Session::current().invoke(&AssayPlugin::allocate, bytes, guard, device, &handle);
  handle_ = shared(handle, &AssayPlugin::release_buffer);
}

void Buffer::upload(std::size_t offset, std::span<const std::byte> source) const {
  Session::current().invoke(&AssayPlugin::upload, handle(), offset, source.data(), source.size());
}

void Buffer::download(std::size_t offset, std::span<std::byte> target) const {
  Session::current().invoke(&AssayPlugin::download, handle(), offset, target.data(), target.size());
}

Bytes Buffer::contents() const {
  Bytes all(bytes_ + 2 * guard_);
  download(0, all);
  return all;
}

Tensor::Tensor(AssayTensor* handle) : handle_(shared(handle, &AssayPlugin::release_tensor)) {}

Tensor::Tensor(const Buffer& buffer, const Geometry& geometry) : buffer_(buffer) {
  const AssayGeometry plain = {
      .struct_size = sizeof(AssayGeometry),
      .dtype = to_abi(geometry.dtype),
      .rank = static_cast<std::int32_t>(geometry.sizes.size()),
      .sizes = geometry.sizes.data(),
      .strides = geometry.strides.data(),
      .offset = geometry.offset,
  };
  AssayTensor* handle = nullptr;
  Session::current().invoke(&AssayPlugin::make_tensor, buffer.handle(), &plain, &handle);
  handle_ = shared(handle, &AssayPlugin::release_tensor);
}

AssayTensorInfo Tensor::info() const {
  AssayTensorInfo info = {.struct_size = sizeof(AssayTensorInfo)};
  Session::current().invoke(&AssayPlugin::describe, handle(), &info);
  return info;
}

Geometry Tensor::geometry() const {
  const AssayTensorInfo plain = info();
  return {dtype_from_abi(plain.dtype).value(), Ints(plain.sizes, plain.sizes + plain.rank),
          Ints(plain.strides, plain.strides + plain.rank), plain.offset};
}

Dtype Tensor::dtype() const { return dtype_from_abi(info().dtype).value(); }

std::int64_t Tensor::size(std::int64_t dimension) const { return item_at(sizes(), dimension); }

std::int64_t Tensor::stride(std::int64_t dimension) const { return item_at(strides(), dimension); }

bool Tensor::is_contiguous() const {
  const Geometry own = geometry();
  const Ints dense = contiguous_strides(own.sizes);
  for (std::size_t d = 0; d < dense.size(); ++d) {
    if (own.sizes[d] != 1 && own.strides[d] != dense[d]) {
      return product(own.sizes) == 0;
    }
  }
  return true;
}

bool Tensor::shares_storage_with(const Tensor& other) const {
  return info().storage_id == other.info().storage_id;
}

void Tensor::read(std::size_t offset, std::span<std::byte> target) const {
  Session::current().invoke(&AssayPlugin::read, handle(), offset, target.data(), target.size());
}

Bytes Tensor::storage() const {
  Bytes all(info().storage_bytes);
  read(0, all);
  return all;
}

Reals Tensor::values() const {
  const Geometry own = geometry();
  const Bytes stored = storage();
  const int parts = parts_of(own.dtype);
  const std::int64_t part_size = element_size(own.dtype) / parts;
  Reals values;
  for (const std::int64_t position : own.positions()) {
    for (int part = 0; part < parts; ++part) {
      values.push_back(load(own.dtype, &stored.at((position * parts + part) * part_size)));
    }
  }
  return values;
}

Tensor laid_out(const Geometry& geometry, const Reals& stored, std::size_t guard) {
  const std::size_t part_size = element_size(geometry.dtype) / parts_of(geometry.dtype);
  const std::size_t count =
      std::max<std::size_t>(geometry.extent() * parts_of(geometry.dtype), stored.size());
  Bytes bytes(count * part_size + 2 * guard);
  for (std::size_t i = 0; i < count; ++i) {
    store(geometry.dtype, stored.at(i % stored.size()), &bytes[guard + i * part_size]);
  }
  const Buffer buffer(count * part_size, guard);
  buffer.upload(0, bytes);
  return {buffer, geometry};
}

Tensor tensor(const Ints& sizes, const Reals& values, Dtype dtype) {
  return laid_out({dtype, sizes, contiguous_strides(sizes)}, values);
}

Tensor leaf(const Tensor& tensor) {
  Session::current().invoke(&AssayPlugin::require_grad, tensor.handle());
  return tensor;
}

}  // namespace assay::client
