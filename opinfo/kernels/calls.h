// How the calls of a described kernel follow from the sizes of its dimensions, and the reverse.
#pragma once

#include "assay/opinfo/kernels/description.h"
#include "assay/opinfo/oracle/meta.h"
#include "assay/opinfo/oracle/sites.h"

namespace assay::opinfo {

/// Past this cost a call is too large to be judged.
inline constexpr double most_kernel_cost = 0x1p31;

/// Empty if an axis would have no possible size.
std::optional<Shape> shape_at(const TensorForm& form, const Sizes& sizes);

/// For a tensor that has limits: values that lie anywhere within them.
Fill fill_within_limits(const TensorForm& form, const Sizes& sizes);

/// For a tensor that has whole limits: the greatest value throughout.
Fill fill_at_limit(const TensorForm& form, const Sizes& sizes);

bool has_layout(const Geometry& geometry, Contiguity layout);

/// It says whether the call is within the kernel's limits. Only the reference knows the results, so
/// one that is like the first tensor stands for them.
Meta kernel_meta(const KernelDescription& kernel, const Arguments& arguments);

void kernel_dimensions(const KernelDescription& kernel, Sites& sites);

/// For a call that is valid, or just outside the limits.
Sizes sizes_of(const KernelDescription& kernel, std::span<const Argument* const> arguments);

/// Layouts stay of their kind, and values within their limits. Empty if a tensor cannot exist.
std::optional<Call> with_sizes(const KernelDescription& kernel, Call call, const Sizes& sizes);

/// The other dimensions change as little as the relations allow.
std::optional<Call> resize_kernel_call(const KernelDescription& kernel, const Call& call,
                                       std::string_view dimension, std::int64_t size);

}  // namespace assay::opinfo
