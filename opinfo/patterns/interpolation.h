// Reading a plane between its elements, at a coordinate that is itself computed and so uncertain.
#pragma once

#include <array>
#include <span>

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// A position along one dimension, counted in elements.
struct Coordinate {
  Wide value = 0;
  double radius = 0;  ///< How far a backend's rounding may move it. Taps need it below 1/2.
};

/// The elements of one dimension that a coordinate may read.
class Taps {
 public:
  struct Tap {
    std::int64_t index;  ///< Its user maps it into the plane, or to -1 for a zero outside.
    double weight;
    double slack;  ///< How far a backend's weight may be off.
    /// The weight's derivatives by the coordinate.
    double slope = 0;
    double curvature = 0;
  };

  /// The weights may be rounded to `dtype`.
  static Taps linear(const Coordinate& at, Dtype dtype);
  static Taps cubic(const Coordinate& at, Dtype dtype);
  /// The elements from `first` to `last`, which are neighbours or the same: either may be read.
  static Taps either(std::int64_t first, std::int64_t last);

  /// The coordinate, if it is being differentiated.
  Number coordinate;

  Tap* begin() { return taps_.data(); }
  Tap* end() { return taps_.data() + count_; }
  const Tap* begin() const { return taps_.data(); }
  const Tap* end() const { return taps_.data() + count_; }
  std::size_t size() const { return count_; }

 private:
  void add(const Tap& tap) { taps_.at(count_++) = tap; }

  std::array<Tap, 5> taps_;
  std::size_t count_ = 0;
};

/// What one result reads of an image whose last two dimensions are a plane.
struct Footprint {
  std::int64_t start;  ///< The index at which the plane starts.
  Taps rows;
  Taps columns;
};

/// The weighted sum of the footprint, in the image's floating dtype. It is open without taps.
Number interpolate(const Array& image, const Footprint& footprint);

/// An array of `sizes` that has a copy of one element of each footprint. Where there are several,
/// the coordinate is too near a jump to tell (rule 4), and any of them passes, but no blend of
/// them.
Expected nearest_neighbours(const Shape& sizes, std::int64_t period, const Array& image,
                            const std::function<Footprint(std::int64_t)>& footprint);

}  // namespace assay::opinfo
