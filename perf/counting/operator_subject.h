// `assay count --backend`: cases for each overload that a backend supports.
#pragma once

#include <filesystem>

#include "assay/callgrind/count.h"
#include "assay/conformance/worker/backend_spec.h"

namespace assay::perf {

/// Asks the backend, at full speed and in `directory`, what it supports. Throws UserError if it
/// does not start or is not on the CPU.
callgrind::Subject operator_subject(conformance::BackendSpec backend,
                                    const callgrind::CountOptions& options,
                                    const std::filesystem::path& directory = {});

/// Throws UserError if the backend's name already says that it is not on the CPU.
void refuse_accelerator(const conformance::BackendSpec& backend);

/// Relates each large or strided case to its overload's small one, given the elements of all.
std::map<std::string, callgrind::Enlargement> enlargements_of(
    const std::map<std::string, std::int64_t>& elements);

/// Throws UserError if a host has ended with a message of Assay's.
void refuse_with_own_words(const Captured& run);

}  // namespace assay::perf
