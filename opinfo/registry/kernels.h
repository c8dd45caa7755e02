// Users' own kernels as operators of the registry.
#pragma once

#include "assay/opinfo/kernels/description.h"
#include "assay/opinfo/registry/registry.h"

namespace assay::opinfo {

/// Adds the overload "kernel.NAME". Throws UserError if no call of it can be made.
const Schema& register_kernel(KernelDescription described);

/// Null for any operator that was not registered so.
inline const KernelDescription* description_of(const Schema& schema) {
  return opinfo_of(schema).description.get();
}

}  // namespace assay::opinfo
