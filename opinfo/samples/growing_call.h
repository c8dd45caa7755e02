#pragma once

#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/samples/draw.h"

namespace assay::opinfo {

inline constexpr std::int64_t tile = 64;
/// The side of a matrix instruction. Libraries leave narrower products to other kernels.
inline constexpr std::int64_t small_tile = 16;
/// A size this far past a threshold leaves a remainder for any width of vector or tile.
inline constexpr std::int64_t past_threshold = 67;

/// A drawn call that is changed by its named dimensions, and stays valid. One that was not valid
/// has no dimensions.
class GrowingCall {
 public:
  using Names = std::vector<std::string_view>;

  GrowingCall(Draw& draw, Call& call);

  Draw& draw() const { return draw_; }
  const Call& call() const { return call_; }
  const Meta& meta() const { return meta_; }
  /// To change the values or the layouts of its tensors.
  std::vector<Slot<TensorSpec>> tensors() { return call_.tensors(); }
  /// Null if the site is not in a single tensor.
  TensorSpec* tensor_at(const Site& site);
  /// After a change of values.
  bool is_still_valid();

  const std::vector<NamedDimension>& dimensions() const { return dimensions_; }
  /// Null if the call lacks it.
  const NamedDimension* find(std::string_view name) const;
  /// The dimensions that are to be set. One that is tied to another grows with that.
  Names names(std::optional<Tiling> tiling = {}) const;
  /// All of the family's, in an order that does not depend on which of them the call has.
  Names every_name() const;
  /// Over a recipe's rows, each dimension is chosen once for each kind of option.
  std::string_view choose_dimension(const Names& present);

  /// If the call would not be valid at that size, it stays as it is and this returns false.
  bool resize(std::string_view name, std::int64_t size);
  /// Each dimension becomes 2 at most, where it can.
  void shrink_all();

  /// How many elements are summed, sorted or otherwise worked on together.
  std::int64_t row_length() const { return std::max(meta_.work.terms, meta_.work.line); }
  /// Whether every element can be judged in good time.
  bool is_affordable() const;
  /// Whether a sample of them can.
  bool is_affordable_sampled() const;

 private:
  Meta meta_of(const Call& call) const;

  Draw& draw_;
  Call& call_;
  Meta meta_;
  std::vector<NamedDimension> dimensions_;
};

}  // namespace assay::opinfo
