// Asks a family's oracle, which knows the functional form, about a call in any form.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// The family's `meta`, for the dtypes that it lists. It may throw as that does.
Meta family_meta(const OpInfo& info, const Arguments& arguments);

/// For the functional form: `out` is not looked at, and need not be there yet.
Meta functional_meta(const OpInfo& info, const Call& call, const Arguments& arguments);

/// For the form in which the call is made.
Meta meta_of(const OpInfo& info, const Call& call, const Arguments& arguments);

/// `meta` is the valid one that `meta_of` gave. Throws Violation for a choice that is not
/// permitted.
Expected eval_of(const OpInfo& info, const Arguments& arguments, const Meta& meta);

}  // namespace assay::opinfo
