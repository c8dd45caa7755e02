// The operators that can be judged. The catalogue's are there from the start, and a program may add
// its own, which from then on are operators like any other.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// `schema` is one of `schemas()`.
const OpInfo& opinfo_of(const Schema& schema);
const OpInfo& opinfo_of(std::string_view family);

/// Adds an overload, such as "swiglu(Tensor gate, Tensor up) -> Tensor", as a family of its own.
/// The views in `info` must stay valid, and no other thread may use the specification meanwhile.
/// Throws UserError if the schema is malformed or its name is taken.
const Schema& register_operator(std::string_view schema, OpInfo info);

/// Leaves the catalogue alone in the registry. Nothing may refer to the others any longer.
void unregister_operators();

}  // namespace assay::opinfo
