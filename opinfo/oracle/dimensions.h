// A call's working dimensions, by the names that its family gives them.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

struct NamedDimension {
  std::string_view name;
  std::int64_t size = 1;
  /// It can only change by multiples of this, as the channels of a grouped convolution do.
  std::int64_t step = 1;
  Tiling tiling = Tiling::alone;
  std::vector<Site> sites;
};

/// Those of a valid call, in the family's order.
std::vector<NamedDimension> named_dimensions(const OpInfo& info, const Call& call);

/// Those that other calls of the same overload may have too.
std::set<std::string_view> dimension_names(const OpInfo& info, const Call& call);

/// What the family says of the models that make such a call.
Models models_of(const OpInfo& info, const Call& call);

/// The call with one of its dimensions at this size, or at the next larger that its step allows.
/// Layouts stay of their kind, and indices in range. `out` is left as it is, and the result need
/// not be valid: an image may have become smaller than its window. Empty if there is no such call.
std::optional<Call> with_size(const OpInfo& info, Call call, const NamedDimension& dimension,
                              std::int64_t size);

/// Keeps indices that were within the old size within the new one.
void limit_indices(Fill& fill, std::int64_t old_size, std::int64_t size);

/// Fills each tensor whose role has a rule by that rule. Throws TooLarge as the rules do.
void apply_fill_rules(const OpInfo& info, Call& call);

}  // namespace assay::opinfo
