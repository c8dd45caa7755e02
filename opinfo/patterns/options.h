// The tensor options (dtype, layout, device, pin_memory and memory_format) of the operators that
// make a tensor, and the numbers that they fill it with.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// For a factory without a tensor to go by: asks for the sample's dtype, through `dtype` or `out`.
/// `usual` is the one that it makes if `dtype` is None.
void draw_tensor_options(Draw& draw, Dtype usual = Dtype::float32);

/// For a factory whose options default to those of a tensor of the sample's dtype.
void draw_like_options(Draw& draw);

/// `layout`, `device` and `pin_memory`, left out or spelt out.
void draw_placement(Draw& draw);

/// `memory_format`, for a result of this rank.
void draw_memory_format(Draw& draw, std::size_t rank);

/// Sets the `size` of a factory, which a flaw makes negative or too large to count.
void draw_size(Draw& draw, Shape sizes);

/// The dtype that `out` has or `dtype` names, or else `usual`.
Dtype requested_dtype(const Arguments& arguments, Dtype usual = Dtype::float32);

/// The `size` of a factory. Throws Invalid if no tensor can have it.
Shape requested_size(const Arguments& arguments, std::string_view name = "size");

/// The strides that `memory_format` asks for. Empty if it is None or preserves the layout.
std::optional<Shape> requested_strides(const Arguments& arguments, const Shape& sizes);

/// The same where there is no layout to preserve.
Shape requested_dense_strides(const Arguments& arguments, const Shape& sizes);

/// A new tensor that is laid out like `self`, or as `memory_format` says.
Result result_like(Dtype dtype, const Operand& self, const Arguments& arguments);

/// True if the tensor is channels-last of rank 4 beyond doubt.
bool is_channels_last(const Operand& tensor);

/// False for a plain number that a backend may refuse to store as an element of this dtype.
bool can_hold(Dtype dtype, const Operand& value);

}  // namespace assay::opinfo
