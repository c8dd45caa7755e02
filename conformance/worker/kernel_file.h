// The kernels that a Python file describes, for `--kernels`.
#pragma once

#include "assay/conformance/worker/backend_spec.h"
#include "assay/opinfo/kernels/reference.h"

namespace assay::conformance {

/// Registers each kernel of a JSON list that has a reference of its own, and returns the overloads
/// of all. Only a process that judges them needs the `reference`.
std::vector<const Schema*> register_kernels(
    std::string_view json, const std::shared_ptr<opinfo::Reference>& reference = nullptr);

/// The same for the file that `spec` names, which a Python is started to read. Throws UserError.
std::vector<const Schema*> register_kernels(const Installation& installation,
                                            const BackendSpec& spec);

}  // namespace assay::conformance
