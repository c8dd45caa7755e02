// Compares all but the elements of a tensor with what the oracle expects, and shows tensors. A
// difference throws Defect.
#pragma once

#include <string>

#include "assay/conformance/case/failure.h"
#include "assay/conformance/case/words.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

std::string show(const opinfo::Number& value);

/// A labelled line with a few elements around `focus`, starting with a newline.
std::string show_line(std::string_view label, const opinfo::Array& array, std::int64_t focus);

/// A line for each of the first operands, around `focus` in those that have these sizes.
std::string show_operands(const opinfo::Memory& memory, const opinfo::Shape& sizes,
                          std::int64_t focus);

Defect wrong_property(Symptom symptom, std::string_view subject, std::string_view property,
                      std::string expected, std::string actual);

void compare_count(const std::vector<Tensor>& returned, std::size_t expected);

void compare_metadata(std::string_view name, const opinfo::Result& expected,
                      const Description& got);

/// Offset and strides, as far as they matter to which elements are reached.
void compare_geometry(std::string_view name, const opinfo::Geometry& expected,
                      const Description& got);

/// A number that a call returned, as the one element of a result. Its kind must be the expected.
opinfo::Bytes element_of(const opinfo::Scalar& number, const opinfo::Result& expected);

}  // namespace assay::conformance
