#include "assay/opinfo/memory.h"

#include <algorithm>
#include <cstring>

#include "assay/opinfo/fill.h"

namespace assay::opinfo {
namespace {

/// Fills `bytes` by repeating its first `period` bytes.
void repeat(std::span<std::byte> bytes, std::size_t period) {
  for (std::size_t done = period; done < bytes.size(); done *= 2) {
    std::memcpy(bytes.data() + done, bytes.data(), std::min(done, bytes.size() - done));
  }
}

std::uint64_t poison_bits(Dtype dtype, unsigned variant) {
  const bool nan = variant % 2 == 0;
  switch (dtype) {
    case Dtype::float16:
      return nan ? 0x7D00 : 0x7700;
    case Dtype::bfloat16:
      return nan ? 0x7FA0 : 0x4B00;
    case Dtype::float32:
    case Dtype::complex64:
      return nan ? 0x7FA5A500 : 0x4B25A500;
    case Dtype::float64:
    case Dtype::complex128:
      return nan ? 0x7FF5A5A5A5A5A500 : 0x4165A5A5A5A5A500;
    default:
      return 0x6B6B6B6B6B6B6B60;
  }
}

Geometry permuted(const Geometry& geometry, const Shape& order) {
  Geometry result = geometry;
  for (std::size_t axis = 0; axis < order.size(); ++axis) {
    result.sizes[axis] = geometry.sizes[order[axis]];
    result.strides[axis] = geometry.strides[order[axis]];
  }
  return result;
}

void write_values(const TensorSpec& tensor, std::uint32_t seed, int ordinal, std::byte* storage) {
  const std::size_t size = element_size(tensor.dtype);
  const Geometry& geometry = tensor.geometry;
  const std::vector<Parts> pattern = fill_pattern(tensor, seed, ordinal);
  Bytes encoded(pattern.size() * size);
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    encode(tensor.dtype, pattern[i], &encoded[i * size]);
  }
  if (geometry.is_contiguous()) {
    const std::span target(storage + geometry.offset * size, geometry.count() * size);
    std::ranges::copy(encoded, target.begin());
    repeat(target, encoded.size());
    return;
  }
  // Going through the storage in order keeps a large transposed tensor in the cache. Where elements
  // share memory the last one stays, so those are written in row-major order.
  Geometry places = geometry;
  Geometry indices = Geometry::contiguous(geometry.sizes);
  if (!geometry.may_overlap_itself()) {
    const Shape order = geometry.order();
    places = permuted(places, order);
    indices = permuted(indices, order);
  }
  const std::int64_t length = places.sizes.back();
  const std::int64_t stride = places.strides.back();
  const std::int64_t period = std::ssize(pattern);
  const std::int64_t step = indices.strides.back() % period;
  for (std::int64_t first = 0, count = places.count(); first < count; first += length) {
    std::byte* const row = storage + places.position(first) * size;
    std::int64_t phase = indices.position(first) % period;
    for (std::int64_t i = 0; i < length; ++i) {
      std::memcpy(row + i * stride * size, &encoded[phase * size], size);
      phase += phase + step < period ? step : step - period;
    }
  }
}

}  // namespace

void poison(std::span<std::byte> bytes, Dtype dtype, unsigned variant) {
  const std::size_t size = element_size(dtype) / (is_complex(dtype) ? 2 : 1);
  const std::uint64_t bits = poison_bits(dtype, variant) + 1 + variant % 30;
  if (bytes.size() >= size) {
    std::memcpy(bytes.data(), &bits, size);
    repeat(bytes, size);
  }
}

Memory::Memory(const Call& call)
    : call_(&call), slots_(call.tensors()), sizes_(slots_.size()), buffers_(slots_.size()) {
  for (int i = 0; i < std::ssize(slots_); ++i) {
    const TensorSpec& tensor = *slots_[i].spec;
    const std::size_t needed = tensor.geometry.extent() * element_size(tensor.dtype);
    sizes_[owner(i)] = std::max(sizes_[owner(i)], needed);
  }
}

bool Memory::is_shared(int tensor) const {
  return std::ranges::any_of(slots_,
                             [&](const auto& slot) { return slot.spec->shares == owner(tensor); });
}

const Bytes& Memory::make_buffer(int first) const {
  Bytes& bytes = buffers_[first];
  bytes.resize(sizes_[first] + 2 * guard);
  // Each buffer has its own poison, so that copying one's gaps to another's shows.
  poison(bytes, slots_[first].spec->dtype, call_->seed % 2 + 2 * first);
  for (int i = static_cast<int>(slots_.size()) - 1; i >= first; --i) {
    if (owner(i) == first && slots_[i].spec->fill.kind != Values::poison) {
      write_values(*slots_[i].spec, call_->seed, i, bytes.data() + guard);
    }
  }
  return bytes;
}

}  // namespace assay::opinfo
