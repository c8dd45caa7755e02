// Brings an expectations file up to date with a run. The file may have changed since the run read
// it, by an edit or by another shard, so the run's news is applied to what the file holds by then.
#pragma once

#include "assay/conformance/expectations/expectations.h"

namespace assay::conformance {

/// What a run has learnt about an entry of the file that it read.
struct Revision {
  Expectation entry;  ///< As it was read.
  bool stale = false;
  std::set<const Schema*> recounted;  ///< Those of its overloads that ran.
  Recount recount;
  std::string pins;  ///< Lines to add.
};

struct Update {
  std::vector<Revision> revisions;
  std::vector<Expectation> fresh;
  std::map<const Schema*, Offer> offers;
  BackendInfo backend;
  /// With `Revision::recounted`, these say which counts are replaced.
  Source source = Source::standard;
  Selection selection;
};

/// Gives the entry these counts, and `steady = no` if that is what they show.
void apply(const Recount& recount, Expectation& entry);

/// The entries as the file now has them, or for the dropped ones as it had them.
struct Changes {
  std::vector<Expectation> added;
  std::vector<Expectation> revised;
  std::vector<Expectation> dropped;
  std::size_t kept = 0;  ///< It includes the revised ones.
};

/// `base` is what the run read. If that is another file, its entries and rows are carried over.
/// Throws UserError if the file no longer parses; the recording is then saved beside it.
Changes update_expectations(const std::filesystem::path& path, const Expectations& base,
                            const Update& update);

}  // namespace assay::conformance
