// Arithmetic on a kernel's dimensions, such as the size of an axis or a relation between two.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/opinfo/call/shape.h"

namespace assay::opinfo {

/// The size of each of a kernel's dimensions, in the order in which it lists them.
using Sizes = Shape;

/// It computes as Python does with integers. A truth is 1 or 0.
class Formula {
 public:
  /// From postfix words, such as H G % 0 ==. Throws UserError if they are no formula.
  static Formula parse(std::span<const std::string> words, std::span<const std::string> dimensions);

  /// Empty after a division by zero or an overflow.
  std::optional<std::int64_t> at(const Sizes& sizes) const;
  bool holds_at(const Sizes& sizes) const { return at(sizes).value_or(0) != 0; }

  bool uses(std::size_t dimension) const;
  /// Whether it is that dimension and nothing more.
  bool is(std::size_t dimension) const { return operands_.empty() && uses(dimension); }
  /// None for a number or a dimension, and otherwise two.
  std::span<const Formula> operands() const { return operands_; }

 private:
  using Operation = std::optional<std::int64_t> (*)(std::int64_t, std::int64_t);

  std::int64_t number_ = 0;
  std::optional<std::size_t> dimension_;
  Operation operation_ = nullptr;
  std::vector<Formula> operands_;
};

}  // namespace assay::opinfo
