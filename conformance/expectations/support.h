// The section [supported] of an expectations file: what a backend had, and must keep.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "assay/conformance/case/selection.h"
#include "assay/conformance/worker/worker.h"

namespace assay::conformance {

/// What a backend has of one overload.
struct Offer {
  std::set<Dtype> dtypes;
  /// The dtypes of `grad` and `gradgrad`. A file may name none, and so ask only for any one.
  std::map<Check, std::set<Dtype>> derivatives;
  Limits limits;

  bool empty() const { return dtypes.empty() && derivatives.empty() && limits.empty(); }
  /// "float32 int8 grad:float32 limit:K%16=0"
  std::string words() const;
  /// Adds one such word. Throws UserError.
  void add(std::string_view word, const Schema& overload);
};

/// It depends on no seed and no level.
Offer offer_of(const Schema& schema, Worker& worker);

/// What `promised` has and `offered` lacks, as far as it is selected. Its limits are those that
/// are narrower than was promised.
Offer lost_support(const Offer& promised, const Offer& offered, const Selection& selection);

template <class Value>
struct SupportRow {
  Value value{};
  int line = 0;
  std::string comments;  ///< The lines above it.
};

/// What a backend says of itself that decides which cases run, and how strictly they are judged.
/// A row without a value is not in the file, and so promises nothing.
struct Declarations {
  SupportRow<std::optional<std::uint64_t>> capabilities;
  SupportRow<std::optional<std::uint64_t>> concessions;
  SupportRow<std::optional<std::uint64_t>> max_rank;  ///< 0 for no limit, here and below.
  SupportRow<std::optional<std::uint64_t>> alignment;

  /// Null if the key is none of theirs.
  SupportRow<std::optional<std::uint64_t>>* row(std::string_view key);
  /// Reads the words of that key's line. Throws UserError.
  void read(std::string_view key, std::span<const std::string> words);
  void record(const BackendInfo& backend);
  std::string text() const;

  struct Loss {
    int line;
    std::string what;
  };
  std::vector<Loss> lost_by(const BackendInfo& backend) const;
};

}  // namespace assay::conformance
