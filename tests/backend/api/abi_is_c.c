/* The ABI header is plain C11, and no field of a released struct may move. */
#include "assay/api/abi.h"

_Static_assert(sizeof(AssayValue) == 24, "values travel in arrays");
_Static_assert(offsetof(AssayInfo, max_workers) == 48, "AssayInfo grows at the end");
_Static_assert(offsetof(AssayGeometry, offset) == 32, "AssayGeometry grows at the end");
_Static_assert(offsetof(AssayTensorInfo, requires_grad) == 68, "AssayTensorInfo grows at the end");
_Static_assert(offsetof(AssayPlugin, grad) == 152, "AssayPlugin grows at the end");
