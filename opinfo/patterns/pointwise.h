// What the pointwise families share.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/oracle/promotion.h"

namespace assay::opinfo {

/// A result of a pointwise operator. It takes over its operands' strides if those that have
/// dimensions are dense and all alike.
Result pointwise_result(Dtype dtype, Shape sizes, Operands operands);

/// For operands that broadcast, and are computed in `common`. The result has that dtype too, unless
/// another is given. A number that does not fit may be refused.
Meta pointwise_meta(Operands operands, Dtype common, std::optional<Dtype> result = {});

/// An operand of such a call, in the dtype that it is computed in.
Array promoted(const Arguments& arguments, std::string_view name, const Meta& meta);

}  // namespace assay::opinfo
