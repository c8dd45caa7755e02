// Tensors, calls and expected values, written as Python.
#pragma once

#include <string>
#include <vector>

#include "assay/opinfo/array/array.h"
#include "assay/opinfo/call/memory.h"

namespace assay::conformance::python {

/// A string literal whose value is the text, whatever that holds.
std::string string_literal(std::string_view text);

/// The functions that the other text here calls.
std::string prelude(std::string_view device);

/// "self", or "tensors_2" for a member of a list.
std::vector<std::string> names_of(const opinfo::Memory& memory);

/// Statements that lay each tensor into a storage of its own, called NAME_storage.
std::string define_tensors(const opinfo::Memory& memory, const std::vector<std::string>& names);

/// "torch.ops.aten.add.Tensor(self, other, alpha=2)"
std::string call_expression(const opinfo::Call& call, const std::vector<std::string>& tensors);

/// A statement that prints a tensor and asserts its dtype, shape and values.
std::string check_statement(std::string_view tensor, const opinfo::Array& expected,
                            bool zero_signs = false);

std::string list_of(const std::vector<std::string>& items);

}  // namespace assay::conformance::python
