// Reverse-mode differentiation. A graph lives as long as its tensors, and can be run many times,
// from several threads at once. Complex gradients are d/d(real) + i d/d(imaginary), as in PyTorch.
#pragma once

#include <vector>

#include "assay/reference/core/tensor.h"

namespace assay::reference {

/// Makes a floating or complex tensor a leaf, and returns it. It stops being a view.
Tensor require_grad(const Tensor& tensor);

/// Adds the gradient of a real tensor with one element to every leaf that it depends on.
void backward(const Tensor& output);

/// What `backward` has added up for a leaf; undefined if nothing.
Tensor grad_of(const Tensor& leaf);
void clear_grad(const Tensor& leaf);

/// The gradients of the sum of cotangents[j] . outputs[j] with respect to `inputs`; an undefined
/// one is zero. With `create_graph` they can be differentiated in turn. Leaves are not touched.
std::vector<Tensor> grad(TensorList outputs, TensorList cotangents, TensorList inputs,
                         bool create_graph = false);

}  // namespace assay::reference
