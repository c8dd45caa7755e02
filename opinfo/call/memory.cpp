#include "assay/opinfo/call/memory.h"

#include <algorithm>
#include <cstring>

#include "assay/opinfo/number/codec.h"

namespace assay::opinfo {
namespace {

void write_values(const Geometry& geometry, std::size_t size, const Bytes& pattern,
                  std::byte* storage) {
  if (geometry.is_contiguous()) {
    const std::span target(storage + geometry.offset * size, geometry.count() * size);
    std::ranges::copy(pattern, target.begin());
    repeat_bytes(target, pattern.size());
    return;
  }
  // Going through the storage in order keeps a large transposed tensor in the cache. Where elements
  // share memory the last one stays, so those are written in row-major order.
  Geometry places = geometry.coalesced();
  Geometry indices = Geometry::contiguous(places.sizes);
  if (constexpr std::int64_t cached = 1 << 20;
      geometry.count() > cached && !geometry.may_overlap_itself()) {
    indices = indices.permuted(places.order());
    places = places.permuted(places.order());
  }
  const auto period = static_cast<std::int64_t>(pattern.size() / size);
  with_fixed_size(size, [&](auto fixed_size) {
    const std::int64_t length = places.sizes.back();
    const std::int64_t stride = places.strides.back();
    const std::int64_t step = indices.strides.back() % period;
    for (std::int64_t first = 0, count = places.count(); first < count; first += length) {
      std::byte* const row = storage + places.position(first) * fixed_size;
      std::int64_t phase = indices.position(first) % period;
      for (std::int64_t i = 0; i < length; ++i) {
        std::memcpy(row + i * stride * fixed_size, &pattern[phase * fixed_size], fixed_size);
        phase += phase + step < period ? step : step - period;
      }
    }
  });
}

}  // namespace

Memory::Memory(const Call& call) : call_(&call), slots_(call.tensors()), tensors_(slots_.size()) {
  for (int i = 0; i < std::ssize(slots_); ++i) {
    const TensorSpec& tensor = *slots_[i].spec;
    Contents& contents = tensors_[owner(i)];
    const std::size_t needed = tensor.geometry.extent() * element_size(tensor.dtype);
    contents.storage_bytes = std::max(contents.storage_bytes, needed);
    contents.is_shared |= tensor.shares.has_value();
  }
}

const Bytes& Memory::pattern(int tensor) const {
  Bytes& bytes = tensors_[tensor].pattern;
  if (bytes.empty()) {
    bytes = fill_pattern(*slots_[tensor].spec, call_->seed, tensor);
  }
  return bytes;
}

const Bytes& Memory::buffer(int tensor) const {
  const int first = owner(tensor);
  Bytes& bytes = tensors_[first].buffer;
  if (!bytes.empty()) {
    return bytes;
  }
  bytes.resize(storage_bytes(first) + 2 * guard);
  // Each buffer has its own poison, so that copying one's gaps to another's shows.
  poison(bytes, slots_[first].spec->dtype, call_->seed % 2 + 2 * first);
  for (int i = is_shared(first) ? static_cast<int>(slots_.size()) - 1 : first; i >= first; --i) {
    const TensorSpec& spec = *slots_[i].spec;
    if (owner(i) == first && spec.fill.kind != Values::poison) {
      write_values(spec.geometry, element_size(spec.dtype), pattern(i), bytes.data() + guard);
    }
  }
  return bytes;
}

}  // namespace assay::opinfo
