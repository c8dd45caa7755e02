// What the Python package can ask of the harness. Each function throws UserError.
#pragma once

#include "assay/python/library/python_reference.h"

namespace assay::python {

/// Registers `kernels` with the callback as their reference, and returns their overloads.
std::vector<const Schema*> register_kernels(const Json& request, Callback callback);

/// Hands the callback a few small calls of a kernel, in which one dimension after another grows.
/// From those, Python works out what larger ones cost.
Json probe(const Json& request, Callback callback);

/// The message for a `tensor` that is outside its `bound`, or an empty one.
Json compare(const Json& request, Callback callback);

/// `assay run`, with its report as JSON and as text.
Json run(const Json& request, Callback callback);

/// Makes the calls of one `case` in this process, for a debugger.
Json judge_once(const Json& request, Callback callback);

/// Makes each call of the kernels that `assay count` is to count. After each it hands the callback
/// the case's `name`, with its `elements` or with the reason for its `failure`.
Json try_paths(const Json& request, Callback callback);

/// The dtypes in which a backend has each overload. Its worker is kept for later runs.
Json list(const Json& request, Callback callback);

/// Ends that worker.
Json release_worker(const Json& request, Callback callback);

}  // namespace assay::python
