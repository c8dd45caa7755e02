#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <memory>

namespace assay::opinfo {

/// Sizes, strides or any other list of integers. It is used as a std::vector is, but holds a short
/// list without allocating: one small case makes about a hundred of them.
class Shape {
 public:
  using value_type = std::int64_t;
  using iterator = std::int64_t*;
  using const_iterator = const std::int64_t*;

  Shape() = default;
  explicit Shape(std::size_t count, std::int64_t value = 0) { resize(count, value); }
  Shape(std::initializer_list<std::int64_t> values) : Shape(values.begin(), values.end()) {}
  template <std::forward_iterator Iterator>
  Shape(const Iterator& first, const Iterator& last) {
    insert(end(), first, last);
  }

  Shape(const Shape& other) { *this = other; }
  Shape(Shape&& other) noexcept { *this = std::move(other); }
  Shape& operator=(const Shape& other);
  Shape& operator=(Shape&& other) noexcept;
  ~Shape() = default;

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  iterator data() { return spilled_ ? spilled_.get() : inline_.data(); }
  const_iterator data() const { return spilled_ ? spilled_.get() : inline_.data(); }
  iterator begin() { return data(); }
  const_iterator begin() const { return data(); }
  iterator end() { return data() + size_; }
  const_iterator end() const { return data() + size_; }
  auto rbegin() const { return std::reverse_iterator(end()); }
  auto rend() const { return std::reverse_iterator(begin()); }
  std::int64_t& operator[](std::size_t place) { return data()[place]; }
  const std::int64_t& operator[](std::size_t place) const { return data()[place]; }
  std::int64_t& front() { return *begin(); }
  const std::int64_t& front() const { return *begin(); }
  std::int64_t& back() { return end()[-1]; }
  const std::int64_t& back() const { return end()[-1]; }

  void push_back(std::int64_t value) { *make_room(size_, 1) = value; }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void resize(std::size_t count, std::int64_t value = 0);
  void insert(const_iterator place, std::int64_t value) { insert(place, 1, value); }
  void insert(const_iterator place, std::size_t count, std::int64_t value);
  template <std::forward_iterator Iterator>
  void insert(const_iterator place, const Iterator& first, const Iterator& last) {
    std::copy(first, last, make_room(place - begin(), std::distance(first, last)));
  }
  void insert(const_iterator place, std::initializer_list<std::int64_t> values) {
    insert(place, values.begin(), values.end());
  }
  void erase(const_iterator place) { erase(place, place + 1); }
  void erase(const_iterator first, const_iterator last);

  friend bool operator==(const Shape& a, const Shape& b) { return std::ranges::equal(a, b); }
  friend bool operator<(const Shape& a, const Shape& b) {
    return std::ranges::lexicographical_compare(a, b);
  }

 private:
  static constexpr std::size_t inline_capacity = 6;

  /// Opens a gap of `count` elements at `place`, and returns its start.
  iterator make_room(std::size_t place, std::size_t count);

  std::array<std::int64_t, inline_capacity> inline_ = {};
  std::unique_ptr<std::int64_t[]> spilled_;  // NOLINT(modernize-avoid-c-arrays)
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = inline_capacity;
};

}  // namespace assay::opinfo
