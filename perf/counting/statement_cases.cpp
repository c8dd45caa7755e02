// The library that runs inside Python for `assay count --python` and `--kernels`. The other side is
// python/assay/_bridge/statements.py.
#include <assay/case.h>

#include "assay/perf/counting/interpreter.h"

namespace assay::perf {
namespace {

Object (*const call_object)(Object) = python<Object(Object)>("PyObject_CallNoArgs");
void (*const release_object)(Object) = python<void(Object)>("Py_DecRef");

[[gnu::always_inline]] inline Object call_or_fail(Object callable) {
  Object result = call_object(callable);
  if (result == nullptr) {
    fail_with_traceback();
  }
  return result;
}

void sleep_without_lock() {
  static auto* const release = python<void*()>("PyEval_SaveThread");
  static auto* const acquire = python<void(void*)>("PyEval_RestoreThread");
  void* const state = release();
  counting::sleep_briefly();
  acquire(state);
}

/// Valgrind spends most of a case translating the interpreter. What it translates before the forks,
/// it need not translate in each.
void rehearse() {
  counting::fill_heap();  // There are many holes by now, and this is quicker before the next line.
  CALLGRIND_START_INSTRUMENTATION;
  ask_python("rehearse");
  ask_python("report_modules");
}

}  // namespace
}  // namespace assay::perf

/// `set_up` gives the statement, and must stay alive.
extern "C" [[gnu::visibility("default")]] void assay_add_statement(const char* name, void* set_up,
                                                                   int calls) {
  using namespace assay::perf;
  assay::add_case(name, [=](assay::Meter& meter) {
    Object statement = call_or_fail(set_up);
    meter.measure([statement] { release_object(call_or_fail(statement)); }, calls);
    ask_python("report_modules");
  });
}

/// Call this without Python's lock. `load` runs on the measuring thread, and adds the statements.
extern "C" [[gnu::visibility("default")]] void assay_count_statements(void* load) {
  using namespace assay::perf;
  assay::counting::let_others_run = sleep_without_lock;
  assay::count_cases_if_asked([=] {
    enter_python();
    call_or_fail(load);
    ask_python("prepare");
    rehearse();
  });
}
