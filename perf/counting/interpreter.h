// The Python that hosts a library of cases. Its symbols are looked up at run time, since the same
// library is also hosted without one.
#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include <array>

namespace assay::perf {

template <class Function>
Function* python(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_DEFAULT, name));
}

/// Gives this thread a Python state for good, so that no call pays for making one, and the lock.
inline void enter_python() { python<int()>("PyGILState_Ensure")(); }

/// A PyObject.
using Object = void*;

/// Unlike PyErr_Print, this does not obey a SystemExit.
[[noreturn]] inline void fail_with_traceback() {
  std::array<Object, 3> error = {};
  auto& [type, value, traceback] = error;
  using Parts = void(Object*, Object*, Object*);
  python<Parts>("PyErr_Fetch")(&type, &value, &traceback);
  python<Parts>("PyErr_NormalizeException")(&type, &value, &traceback);
  python<void(Object, Object, Object)>("PyErr_Display")(type, value, traceback);
  ::_exit(1);
}

/// Calls a function of python/assay/_bridge/counting.py, with or without an argument.
inline void ask_python(const char* function, const char* argument = nullptr) {
  static auto* const lock = python<int()>("PyGILState_Ensure");
  static auto* const unlock = python<void(int)>("PyGILState_Release");
  static auto* const call =
      python<Object(Object, const char*, const char*, ...)>("PyObject_CallMethod");
  const int state = lock();
  static Object module =
      python<Object(const char*)>("PyImport_ImportModule")("assay._bridge.counting");
  if (module == nullptr ||
      call(module, function, argument == nullptr ? "" : "s", argument) == nullptr) {
    fail_with_traceback();
  }
  unlock(state);
}

}  // namespace assay::perf
