// How a family names its working dimensions: the sizes that a kernel loops over and tiles, such as
// M, N and K. It lists the sites at which a call holds each.
#pragma once

#include <initializer_list>
#include <map>
#include <set>

#include "assay/opinfo/oracle/arguments.h"

namespace assay::opinfo {

/// An axis of a tensor, a member of a list of integers, or an integer.
struct Site {
  std::string_view dimension;
  std::string_view parameter;
  std::int64_t axis = 0;  ///< Counted from the front.
  /// The site grows by `times` for each `per` that the dimension grows. The rows of a convolution's
  /// result, for example, grow by 1 for each stride.
  std::int64_t times = 1;
  std::int64_t per = 1;
  /// Whether it equals the dimension. Where such a site has another size, as an operand has that is
  /// broadcast, it stays as it is.
  bool is_equal = true;
  std::size_t member = 0;  ///< Which tensor, if the parameter is a list of them.
};

/// How a blocked kernel divides a dimension.
enum class Tiling : std::uint8_t {
  alone,
  spatial,  ///< Often together with the other dimensions of an image's plane.
  batch,    ///< Not at all: it counts problems that have nothing to do with each other.
};

/// What real models pass.
struct Models {
  /// Each is a series of sizes to set in turn, such as "M=1 K=4096". A call may lack some of them.
  std::vector<std::string_view> sizes;
  /// A tensor that masks or padding fill with long runs, and the dimension along which those lie.
  std::string_view masked_tensor;
  std::string_view masked_dimension;
};

/// A dimension's size is that of its first site that is equal to it and not 1.
class Sites {
 public:
  explicit Sites(const Arguments& arguments) : arguments_(arguments) {}

  const Arguments& arguments() const { return arguments_; }
  const std::vector<Site>& all() const { return sites_; }

  /// Every dimension that was named, whether or not the call has it.
  const std::set<std::string_view>& names() const { return names_; }

  // The following do nothing for a parameter or an axis that the call lacks.

  /// Names the last axes of each parameter, as "M K" does, or also its first, as "N C ... W" does.
  /// A `_` names nothing. The text must outlive the sites.
  void name(std::initializer_list<std::string_view> parameters, std::string_view axes);
  /// A negative axis counts from the end.
  void add(std::string_view dimension, std::string_view parameter, std::int64_t axis = 0);
  /// The axis just before this one, which is counted from the front.
  void add_before(std::string_view dimension, std::string_view parameter, std::int64_t axis);
  /// The last axis of each tensor in a list.
  void add_members(std::string_view dimension, std::string_view parameter);
  /// A site that is not equal to the dimension, but grows by `times` for each `per` of it.
  void follow(std::string_view dimension, std::string_view parameter, std::int64_t axis,
              std::int64_t times, std::int64_t per = 1);

  /// A dimension is tiled alone unless this says otherwise.
  void tile(Tiling tiling, std::string_view dimensions);
  Tiling tiling_of(std::string_view dimension) const;

  Models models;

 private:
  std::int64_t rank_of(std::string_view parameter) const;
  void add(Site site);

  const Arguments& arguments_;
  std::vector<Site> sites_;
  std::set<std::string_view> names_;
  std::map<std::string_view, Tiling> tilings_;
};

}  // namespace assay::opinfo
