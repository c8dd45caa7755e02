// Contiguous, row-major tensors in host memory. Copies of a tensor share its elements.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <vector>

#include "assay/api/kernels/element.h"

namespace assay::kernels {

using Ints = std::vector<std::int64_t>;

/// Refuses the call as one that the operator's semantics forbid, unless the condition holds.
inline void require(bool condition, const char* otherwise) {
  if (!condition) {
    throw std::invalid_argument(otherwise);
  }
}

/// Bytes between two guards, aligned to 64. All start as poison: NaN, or -1 for an integer.
class Storage {
 public:
  explicit Storage(std::size_t bytes, std::size_t guard = 256)
      : block_(static_cast<std::byte*>(::operator new(bytes + 2 * guard, alignment))),
        bytes_(bytes),
        guard_(guard) {
    std::memset(block_, guard_byte, guard);
    std::memset(data(), 0xFF, bytes);
    std::memset(data() + bytes, guard_byte, guard);
  }
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  ~Storage() { ::operator delete(block_, alignment); }

  /// The start of the first guard.
  std::byte* block() const { return block_; }
  std::byte* data() const { return block_ + guard_; }
  std::size_t bytes() const { return bytes_; }

  /// Leaves the guards to Assay, which fills and checks those of the buffers that it asks for.
  void lend_guards() { lent_ = true; }

  void check_guards() const {
    const auto intact = [&](const std::byte* guard) {
      return lent_ || std::count(guard, guard + guard_, std::byte{guard_byte}) ==
                          static_cast<std::ptrdiff_t>(guard_);
    };
    if (!intact(block_)) {
      throw std::runtime_error("the kernel wrote before the start of its result");
    }
    if (!intact(data() + bytes_)) {
      throw std::runtime_error("the kernel wrote past the end of its result");
    }
  }

 private:
  static constexpr std::align_val_t alignment{64};
  static constexpr unsigned char guard_byte = 0xA5;

  std::byte* block_;
  std::size_t bytes_;
  std::size_t guard_;
  bool lent_ = false;
};

/// A tensor seen as [outer][length][inner] around one dimension.
struct Axis {
  std::size_t dim;  ///< Counted from the front.
  std::size_t outer;
  std::size_t length;
  std::size_t inner;
};

template <Element T>
class Tensor;

/// A tensor of any dtype. As a kernel's parameter it is the argument as it came, never converted.
class AnyTensor {
 public:
  /// A new tensor, full of poison.
  AnyTensor(Dtype dtype, Ints sizes)
      : dtype_(dtype),
        sizes_(std::move(sizes)),
        storage_(std::make_shared<Storage>(size_ * element_size(dtype))) {}

  AnyTensor(Dtype dtype, Ints sizes, std::shared_ptr<Storage> storage)
      : dtype_(dtype), sizes_(std::move(sizes)), storage_(std::move(storage)) {}

  Dtype dtype() const { return dtype_; }
  const Ints& sizes() const { return sizes_; }
  std::size_t rank() const { return sizes_.size(); }
  const std::shared_ptr<Storage>& storage() const { return storage_; }

  /// The number of elements.
  std::size_t size() const { return size_; }
  /// The size of a dimension; -1 is the last.
  std::int64_t size(std::int64_t dim) const { return static_cast<std::int64_t>(axis(dim).length); }

  /// As in ATen, a 0-dim tensor has one dimension of size 1 here.
  Axis axis(std::int64_t dim) const {
    const std::int64_t count = std::max<std::int64_t>(std::ssize(sizes_), 1);
    if (dim < -count || dim >= count) {
      throw std::invalid_argument("a tensor of rank " + std::to_string(rank()) +
                                  " has no dimension " + std::to_string(dim));
    }
    const auto at = static_cast<std::size_t>(dim < 0 ? dim + count : dim);
    return {at, product(0, at), product(at, at + 1), product(at + 1, rank())};
  }

  /// This tensor if it has that dtype, else a converted copy.
  AnyTensor to(Dtype dtype) const {
    if (dtype == dtype_) {
      return *this;
    }
    AnyTensor converted(dtype, sizes_);
    converted.assign(*this);
    return converted;
  }

  template <Element T>
  Tensor<T> to() const {
    return Tensor<T>(to(dtype_of<T>));
  }

  /// Overwrites the elements with those of a tensor that has as many, converted.
  void assign(const AnyTensor& source) const {
    require(source.size() == size(), "the source has another number of elements than its target");
    // By way of a type that holds any source exactly: every pair of dtypes is slow to compile.
    category(source.dtype_) <= Category::integer ? assign_through<std::int64_t>(source)
                                                 : assign_through<std::complex<double>>(source);
  }

 protected:
  template <class T>
  T* elements() const {
    return reinterpret_cast<T*>(storage_->data());
  }

 private:
  /// Few enough elements that their bytes can be counted.
  static constexpr std::size_t max_size = SIZE_MAX / 32;

  template <class Wide>
  void assign_through(const AnyTensor& source) const {
    std::vector<Wide> wide(size_);
    with_element(source.dtype_, [&]<class From>(From) {
      std::transform(source.elements<From>(), source.elements<From>() + size_, wide.data(),
                     convert<Wide, From>);
    });
    with_element(dtype_, [&]<class To>(To) {
      std::transform(wide.data(), wide.data() + size_, elements<To>(), convert<To, Wide>);
    });
  }

  std::size_t product(std::size_t first, std::size_t end) const {
    std::size_t count = 1;
    for (std::size_t dim = first; dim < std::min(end, rank()); ++dim) {
      require(sizes_[dim] >= 0, "a size is negative");
      require(!__builtin_mul_overflow(count, sizes_[dim], &count) && count < max_size,
              "the tensor is too large");
    }
    return count;
  }

  Dtype dtype_;
  Ints sizes_;
  std::size_t size_ = product(0, rank());
  std::shared_ptr<Storage> storage_;
};

/// As a kernel's parameter it is an operand: it takes part in type promotion, and is converted to
/// T.
template <Element T>
class Tensor : public AnyTensor {
 public:
  using value_type = T;

  /// A new tensor, full of poison.
  static Tensor empty(Ints sizes) { return Tensor(AnyTensor(dtype_of<T>, std::move(sizes))); }

  static Tensor full(Ints sizes, T value) {
    Tensor tensor = empty(std::move(sizes));
    std::ranges::fill(tensor, value);
    return tensor;
  }

  T* data() const { return elements<T>(); }
  T* begin() const { return data(); }
  T* end() const { return data() + size(); }

  /// The element at a row-major position.
  T& operator[](std::size_t position) const { return data()[position]; }

  /// The element at one index for each dimension, all of which are checked.
  T& operator()(std::integral auto... indices) const {
    std::size_t dim = 0;
    std::int64_t position = 0;
    const std::initializer_list<std::int64_t> each = {static_cast<std::int64_t>(indices)...};
    for (const std::int64_t index : each) {
      if (dim == rank() || index < 0 || index >= sizes()[dim]) {
        throw std::out_of_range("the kernel's index " + std::to_string(index) +
                                " is outside dimension " + std::to_string(dim));
      }
      position = position * sizes()[dim++] + index;
    }
    if (dim != rank()) {
      throw std::out_of_range("the kernel gave too few indices");
    }
    return data()[position];
  }

 private:
  friend class AnyTensor;
  explicit Tensor(AnyTensor tensor) : AnyTensor(std::move(tensor)) {}
};

/// A parameter that is converted to T, but is no data and so takes no part in promotion.
template <Element T>
struct Unpromoted : Tensor<T> {};

using Indices = Unpromoted<std::int64_t>;
using Mask = Unpromoted<bool>;

}  // namespace assay::kernels
