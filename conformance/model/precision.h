// What a backend may lose by the arithmetic that it declares: flushed subnormals, TF32, and
// transformed convolutions.
#pragma once

#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// TF32 keeps 10 bits of mantissa, and may cut the rest off rather than round.
inline constexpr double tf32_epsilon = 0x1p-10;

/// What the transforms of a convolution may lose, as a share of an operand's largest element. They
/// are computed in float32 at least. A test holds Winograd's F(4x4, 3x3) within it.
double transform_epsilon(Dtype dtype);

void allow_declared_precision(std::vector<opinfo::Operand>& operands, const Schema& schema,
                              const BackendInfo& backend);
void allow_declared_precision(opinfo::Expected& expected, const opinfo::Meta& meta,
                              const BackendInfo& backend);

/// True if a plain number among the arguments is subnormal in float32.
bool has_subnormal_number(const opinfo::Call& call);

}  // namespace assay::conformance
