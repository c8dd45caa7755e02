// The text form of a call's arguments, which needs no quoting in a shell:
//
//   self=float32:2x3:s1x2:o3:special/dim=-1/size=2,3/alpha=0.5/dtype=float64
//
// Arguments that have their default are left out, and list items are separated by commas. A tensor
// is its dtype followed by whichever of these apply: sizes, `s` strides, `o` offset, `@` the tensor
// whose buffer it shares, a kind of values, `v` listed values or `r` a range (joined by +), and
// `nonzero`. A complex number is `1.5_-2.0j`.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "assay/opinfo/call/call.h"

namespace assay::opinfo {

std::string to_text(const Scalar& scalar);
std::string to_text(const Argument& argument);
std::string_view name(Values kind);

bool has_default(const Call& call, std::size_t argument);

/// Appends "/name=value" for each argument that does not have its default.
void append_arguments(std::string& text, const Call& call);

/// Reads "name=value" pieces. Throws UserError for anything that is not a well-formed call.
Call parse_arguments(const Schema& schema, std::span<const std::string_view> pieces);

}  // namespace assay::opinfo
