// How many cases an entry excused when it was recorded, and whether it now excuses more.
#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "assay/conformance/case/case.h"

namespace assay::conformance {

/// Where a run's cases come from.
enum class Source : std::uint8_t { smoke, standard, deep, trace };

/// The cases of one overload, check and dtype. Narrowing a run leaves out whole cells.
struct Cell {
  const Schema* overload = nullptr;
  Source source = Source::standard;
  Check check = Check::values;
  Dtype dtype = Dtype::float32;

  auto operator<=>(const Cell&) const = default;
};

struct Count {
  std::int64_t excused = 0;
  std::int64_t matched = 0;  ///< The cases that ran and met the entry's condition.
  /// A hash of the ids of all the cell's cases. Two counts are compared exactly only if theirs are
  /// equal, whatever made the cases: a seed, a trace or a version of Assay. 0 is equal to none.
  std::uint32_t cases = 0;
  /// A Bloom filter of the excused cases. If they are many, it holds only a sample of them.
  std::uint32_t filter = 0;
  /// Failures that a steady entry left to an unsteady one. They are not stored, but join `excused`
  /// if the recording finds this entry unsteady too.
  std::int64_t taken_over = 0;

  /// Fills the filter, from the hashes of the ids of all the excused cases.
  void remember(std::span<const std::uint64_t> keys);
  /// True only if that case certainly was not among them.
  bool did_not_excuse(std::uint64_t key) const;
  bool operator==(const Count&) const = default;
};

using Counts = std::map<Cell, Count>;

/// What a recording run found of an entry.
struct Recount {
  Counts counts;
  bool steady = true;  ///< False if a case that it excused passed when it was run again.
};

/// The values of the key `excused`: one for each overload and check.
std::vector<std::string> to_lines(const Counts& counts);
/// Reads the words of such a line into `counts`. Throws UserError.
void read_counts(std::span<const std::string> words, Counts& counts);

/// An entry excuses more than it did.
struct Rise {
  bool exact = false;  ///< The cases are the same. Otherwise it is their share that has risen.
  Count before;        ///< Summed over the cells that are concerned.
  Count now;
  std::map<Cell, std::int64_t> excess;  ///< The cases too many.
};

/// `now` is of one overload and source. With `rate_varies`, as for a race, the share may change by
/// more than chance explains.
std::optional<Rise> find_rise(const Counts& recorded, const Counts& now, bool rate_varies);

}  // namespace assay::conformance
