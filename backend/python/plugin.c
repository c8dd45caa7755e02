/* The part of a Python backend that cannot be Python: the symbol that the harness looks for, and
 * DLPack's destructors, which may run on any thread and while an exception is pending. */
#include <string.h>

#include "assay/api/abi.h"

#define EXPORT __attribute__((visibility("default")))

/* From Python's stable ABI, and resolved in the interpreter that loads this library. */
/* NOLINTBEGIN(readability-identifier-naming) */
typedef struct PyObject PyObject;
int PyGILState_Ensure(void);
void PyGILState_Release(int state);
void Py_DecRef(PyObject* object);
const char* PyCapsule_GetName(PyObject* capsule);
void* PyCapsule_GetPointer(PyObject* capsule, const char* name);
/* NOLINTEND(readability-identifier-naming) */

/* Filled in by table.py before the harness is loaded. */
EXPORT AssayPlugin assay_python_table;

const AssayPlugin* assay_plugin(void) { return &assay_python_table; }

/* The deleter of a managed tensor that dlpack.py has put right behind a reference to its owner. */
EXPORT void assay_dlpack_delete(void* managed) {
  const int state = PyGILState_Ensure();
  Py_DecRef(((PyObject**)managed)[-1]);
  PyGILState_Release(state);
}

/* A consumer that has taken the tensor over says so by renaming the capsule. */
EXPORT void assay_dlpack_destroy_capsule(PyObject* capsule) {
  const char* const name = PyCapsule_GetName(capsule);
  if (strncmp(name, "used_", strlen("used_")) != 0) {
    assay_dlpack_delete(PyCapsule_GetPointer(capsule, name));
  }
}
