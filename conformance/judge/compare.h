// Compares one tensor of a backend with what the oracle expects. A difference throws Failure.
#pragma once

#include <span>
#include <string>

#include "assay/conformance/backend.h"
#include "assay/conformance/judge/signatures.h"
#include "assay/conformance/judge/verdict.h"
#include "assay/opinfo/opinfo.h"

namespace assay::conformance {

std::string show(const opinfo::Shape& sizes);
std::string show(Dtype dtype, const opinfo::Parts& value);

/// A labelled line with a few elements around `focus`, starting with a newline.
std::string show_line(std::string_view label, const opinfo::Array& array, std::int64_t focus);

/// A line for each of the first operands, around `focus` in those that have these sizes.
std::string show_operands(const opinfo::Memory& memory, const opinfo::Shape& sizes,
                          std::int64_t focus);

void compare_count(const std::vector<Tensor>& returned, std::size_t expected);

void compare_metadata(std::string_view name, const opinfo::Array& expected, const Description& got);

/// Offset and strides, as far as they matter to which elements are reached.
void compare_geometry(std::string_view name, const opinfo::Geometry& expected,
                      const Description& got);

/// While one lives, an inexact element may lie so many of its ULP outside the oracle's bound.
class LooserBound {
 public:
  explicit LooserBound(double ulps);
  LooserBound(const LooserBound&) = delete;
  LooserBound& operator=(const LooserBound&) = delete;
  ~LooserBound();
};

/// `elements` are dense and in row-major order. One with the signature and the bits of another that
/// has passed passes too.
UlpError compare_values(std::string_view name, const opinfo::Array& expected,
                        std::span<const std::byte> elements, const Signatures& signatures = {});

/// Judges one of those elements. Returns its error in ULPs, or -1 if the dtype is exact.
float compare_element(std::string_view name, const opinfo::Array& expected,
                      std::span<const std::byte> elements, std::int64_t index);

/// A number that a call returned, as the one element of a result. Its kind must be the expected.
opinfo::Bytes element_of(const opinfo::Scalar& number, const opinfo::Array& expected);

void compare_zero_signs(std::string_view name, const opinfo::Array& expected,
                        std::span<const std::byte> elements);

}  // namespace assay::conformance
