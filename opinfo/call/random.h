#pragma once

#include <cstdint>
#include <string_view>

namespace assay::opinfo {

/// SplitMix64. The standard library's distributions differ between implementations, and a case
/// must have the same values on every machine.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t z = state_ += 0x9E3779B97F4A7C15;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
    z = (z ^ z >> 27) * 0x94D049BB133111EB;
    return z ^ z >> 31;
  }

  /// From 0 to count - 1.
  std::int64_t below(std::uint64_t count) { return static_cast<std::int64_t>(next() % count); }
  /// Both ends included.
  std::int64_t between(std::int64_t low, std::int64_t high) { return low + below(high - low + 1); }
  bool coin() { return below(2) == 1; }
  /// In [0, 1), with every bit of a double's mantissa in use.
  double fraction() { return static_cast<double>(next() >> 11) * 0x1p-53; }

  template <class Range>
  const auto& among(const Range& items) {
    return std::begin(items)[below(std::size(items))];
  }

 private:
  std::uint64_t state_;
};

/// FNV-1a, to fold a name into a seed.
constexpr std::uint64_t hash(std::string_view text, std::uint64_t seed = 0) {
  std::uint64_t state = 0xCBF29CE484222325 ^ seed * 0x9E3779B97F4A7C15;
  for (const char c : text) {
    state = (state ^ static_cast<unsigned char>(c)) * 0x100000001B3;
  }
  return state;
}

}  // namespace assay::opinfo
