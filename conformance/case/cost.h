// What judging a call costs, counted so that the answer is the same on every machine.
#pragma once

#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// The oracle's answer to a call of any size, for which no buffer is made. Where elements of the
/// operands share memory, their values are not those that a backend gets.
class Rehearsal {
 public:
  /// The call must outlive this object.
  explicit Rehearsal(const opinfo::Call& call);

  const opinfo::Meta& meta() const { return oracle_.meta(); }
  /// For a valid call.
  opinfo::Expected eval() { return oracle_.eval(); }
  /// Of the operands' storages and the results together.
  double elements() const { return elements_; }
  double bytes() const { return bytes_; }
  /// The oracle's steps for all the results: 8 an element and 1 a term.
  double cost() const;

 private:
  opinfo::Memory memory_;
  opinfo::Oracle oracle_;
  double elements_ = 0;
  double bytes_ = 0;
};

/// Above this cost, a traced call is judged on a sample of its results' elements.
inline constexpr double expensive_cost = 0x1p23;

inline bool is_expensive(const opinfo::Call& call) {
  return Rehearsal(call).cost() > expensive_cost;
}

/// The least memory that the oracle takes for its own numbers, when it computes every element.
double oracle_bytes(const opinfo::Meta& meta);

/// The terms that computing a single element of one result takes.
double cost_of_one_element(const opinfo::Meta& meta, const opinfo::Result& result);

}  // namespace assay::conformance
