#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>

namespace assay::conformance {

/// The sparsest progression that holds the numbers of elements that were seen: 7 alone, then 7, 15,
/// 23 and so on once 15 is included, and every number from 7 once 8 is.
class SizePattern {
 public:
  void include(std::int64_t elements);
  bool admits(std::int64_t elements) const;
  /// False if it admits nearly any size.
  bool is_selective() const;
  /// `elements=7` or `elements%8=7`, if so many cases agree with it that this is no accident.
  std::optional<std::string> term() const;

 private:
  std::int64_t cases_ = 0;
  std::int64_t least_ = 0;
  std::int64_t step_ = 0;
  std::set<std::int64_t> distinct_;  ///< Only as many as `term` asks for.
};

}  // namespace assay::conformance
