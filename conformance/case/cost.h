// What judging a call costs, counted so that the answer is the same on every machine.
#pragma once

#include <limits>

#include "assay/opinfo/opinfo.h"

namespace assay::conformance {

/// Counts the elements that an oracle reads.
class ReadMeter {
 public:
  /// Thrown by the read that passes the limit.
  struct Exceeded {};

  ReadMeter() = default;
  ReadMeter(const ReadMeter&) = delete;
  ReadMeter& operator=(const ReadMeter&) = delete;

  /// The meter must outlive the operand and every array that is made from it.
  void watch(opinfo::Operand& operand);
  std::int64_t reads() const { return reads_; }
  void allow_only(std::int64_t more) { limit_ = reads_ + more; }

 private:
  std::int64_t reads_ = 0;
  std::int64_t limit_ = std::numeric_limits<std::int64_t>::max();
};

/// The oracle's answer to a call of any size, for which no buffer is made. Where elements of the
/// operands share memory, their values are not those that a backend gets.
class Rehearsal {
 public:
  /// Throws Invalid or Unspecified, or ReadMeter::Exceeded if even the results' shapes are
  /// expensive. The call must outlive this object.
  explicit Rehearsal(const opinfo::Call& call);

  const opinfo::Expected& expected() const { return expected_; }

  /// Of the operands' storages and the results together.
  double elements() const { return elements_; }
  double bytes() const { return bytes_; }

  /// An estimate of the oracle's steps for all the results: 8 an element and 1 a read.
  double cost() { return estimate(true); }
  /// The same if no element can use what another has computed, as in finite differences.
  double unshared_cost() { return estimate(false); }
  /// Whether an estimate has found that a few neighbouring elements take millions of reads.
  bool has_expensive_elements() const { return has_expensive_elements_; }

 private:
  double estimate(bool shared);

  opinfo::Memory memory_;
  ReadMeter meter_;
  opinfo::Expected expected_;
  double elements_ = 0;
  double bytes_ = 0;
  bool has_expensive_elements_ = false;
};

/// Above this cost, a traced call is judged on a sample of its results' elements.
inline constexpr double expensive_cost = 0x1p23;

/// The call must be valid.
bool is_expensive(const opinfo::Call& call);

/// The product of sizes that may be too large for count_of.
double vast_count_of(const opinfo::Shape& sizes);

}  // namespace assay::conformance
