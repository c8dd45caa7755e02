#include "assay/opinfo/call/shape.h"

#include <stdexcept>
#include <utility>

namespace assay::opinfo {

Shape& Shape::operator=(const Shape& other) {
  if (!spilled_ && !other.spilled_) {
    inline_ = other.inline_;
    size_ = other.size_;
  } else if (this != &other) {
    clear();
    std::ranges::copy(other, make_room(0, other.size()));
  }
  return *this;
}

Shape& Shape::operator=(Shape&& other) noexcept {
  inline_ = other.inline_;
  spilled_ = std::move(other.spilled_);
  size_ = std::exchange(other.size_, 0);
  capacity_ = std::exchange(other.capacity_, inline_capacity);
  return *this;
}

void Shape::resize(std::size_t count, std::int64_t value) {
  if (count > size_) {
    insert(end(), count - size_, value);
  }
  size_ = count;
}

void Shape::insert(const_iterator place, std::size_t count, std::int64_t value) {
  std::fill_n(make_room(place - begin(), count), count, value);
}

void Shape::erase(const_iterator first, const_iterator last) {
  size_ = std::shift_left(begin() + (first - begin()), end(), last - first) - begin();
}

Shape::iterator Shape::make_room(std::size_t place, std::size_t count) {
  if (count > capacity_ - size_) {
    if (count > UINT32_MAX / 2 - size_) {
      throw std::length_error("a list of integers is too long");
    }
    const std::size_t capacity = std::max<std::size_t>(size_ + count, 2UL * size_);
    auto larger = std::make_unique_for_overwrite<std::int64_t[]>(capacity);  // NOLINT(*-c-arrays)
    std::ranges::copy(*this, larger.get());
    spilled_ = std::move(larger);
    capacity_ = capacity;
  }
  std::copy_backward(begin() + place, end(), end() + count);
  size_ += count;
  return begin() + place;
}

}  // namespace assay::opinfo
