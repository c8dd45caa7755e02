// A plug-in's tensors as C++ values, for tests. Everything here works on Session::current().
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "assay/api/abi.h"
#include "assay/api/dtype.h"

namespace assay::client {

using Ints = std::vector<std::int64_t>;
using Bytes = std::vector<std::byte>;

/// Holds every value of every real dtype exactly.
using Real = long double;
/// Elements in row-major order. A complex element takes two places.
using Reals = std::vector<Real>;

struct Geometry {
  Dtype dtype = Dtype::float32;
  Ints sizes;
  Ints strides;
  std::int64_t offset = 0;

  bool operator==(const Geometry&) const = default;

  /// Where each element lies in the storage, in row-major order.
  Ints positions() const;
  /// The elements that a storage needs to hold all of them.
  std::int64_t extent() const;
};

std::int64_t product(std::span<const std::int64_t> sizes);
Ints contiguous_strides(const Ints& sizes);

class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(std::size_t bytes, std::size_t guard = 0,
                  AssayDevice device = ASSAY_DEVICE_BACKEND);

  /// Offsets count from the start of the first guard.
  void upload(std::size_t offset, std::span<const std::byte> source) const;
  void download(std::size_t offset, std::span<std::byte> target) const;
  /// The guards and all that lies between them.
  Bytes contents() const;

  AssayBuffer* handle() const { return handle_.get(); }
  std::size_t bytes() const { return bytes_; }
  std::size_t guard() const { return guard_; }

 private:
  std::shared_ptr<AssayBuffer> handle_;
  std::size_t bytes_ = 0;
  std::size_t guard_ = 0;
};

/// Copies refer to one tensor.
class Tensor {
 public:
  /// Takes over a handle that the plug-in returned.
  explicit Tensor(AssayTensor* handle);
  Tensor(const Buffer& buffer, const Geometry& geometry);

  AssayTensor* handle() const { return handle_.get(); }
  /// What the tensor was laid on. A result has a buffer without a handle.
  const Buffer& buffer() const { return buffer_; }

  AssayTensorInfo info() const;
  Geometry geometry() const;
  Dtype dtype() const;
  Ints sizes() const { return geometry().sizes; }
  Ints strides() const { return geometry().strides; }
  /// Negative dimensions count from the end.
  std::int64_t size(std::int64_t dimension) const;
  std::int64_t stride(std::int64_t dimension) const;
  std::int64_t offset() const { return info().offset; }
  std::int64_t rank() const { return info().rank; }
  std::int64_t numel() const { return product(sizes()); }
  bool is_contiguous() const;
  bool requires_grad() const { return info().requires_grad != 0; }
  bool shares_storage_with(const Tensor& other) const;

  void read(std::size_t offset, std::span<std::byte> target) const;
  Bytes storage() const;
  Reals values() const;

 private:
  Buffer buffer_;
  std::shared_ptr<AssayTensor> handle_;
};

/// A tensor of that geometry on a storage that holds `stored`, repeated as often as it takes.
Tensor laid_out(const Geometry& geometry, const Reals& stored, std::size_t guard = 0);

/// A contiguous tensor of `values`, repeated as often as it takes.
Tensor tensor(const Ints& sizes, const Reals& values, Dtype dtype = Dtype::float32);

/// Marks the tensor as a leaf to differentiate against, and returns it.
Tensor leaf(const Tensor& tensor);

}  // namespace assay::client
