#include "assay/torch/errors.h"

#include <c10/util/Exception.h>

#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "assay/torch/wording.h"

// The few functions needed from Python's stable ABI and from libtorch_python are declared here,
// because their headers need Python.h, which many installations of Python lack.
extern "C" {
struct PyObject;
int PyGILState_Ensure();
void PyGILState_Release(int state);
void PyErr_Fetch(PyObject** type, PyObject** value, PyObject** traceback);
void PyErr_NormalizeException(PyObject** type, PyObject** value, PyObject** traceback);
int PyErr_GivenExceptionMatches(PyObject* given, PyObject* type);
void PyErr_Clear();
PyObject* PyObject_GetAttrString(PyObject* object, const char* name);
PyObject* PyObject_Str(PyObject* object);
const char* PyUnicode_AsUTF8AndSize(PyObject* text, std::ptrdiff_t* size);
void Py_DecRef(PyObject* object);
extern PyObject* PyExc_IndexError;
extern PyObject* PyExc_NotImplementedError;
extern PyObject* PyExc_RuntimeError;
extern PyObject* PyExc_TypeError;
extern PyObject* PyExc_ValueError;
}

namespace torch {
void translate_exception_to_python(const std::exception_ptr& error);
}

namespace assay::pytorch {
namespace {

/// The dispatcher follows its first sentence with advice and a list of some hundred kernels.
std::string without_kernel_list(std::string_view message) {
  return std::string(message.substr(0, message.find(" This could be because the operator")));
}

template <class... Types>
bool is_one_of(const c10::Error& error) {
  return (... || (dynamic_cast<const Types*>(&error) != nullptr));
}

Refusal classify_native(const c10::Error& error) {
  const std::string message = without_kernel_list(error.what_without_backtrace());
  if (is_one_of<c10::NotImplementedError>(error)) {
    return {ASSAY_UNSUPPORTED, message};
  }
  if (is_one_of<c10::OutOfMemoryError, c10::AcceleratorError>(error)) {
    return {ASSAY_FAILED, message};
  }
  return {status_by_wording(message), message};
}

class InterpreterLock {
 public:
  InterpreterLock() = default;
  InterpreterLock(const InterpreterLock&) = delete;
  InterpreterLock& operator=(const InterpreterLock&) = delete;
  ~InterpreterLock() { PyGILState_Release(state_); }

 private:
  int state_ = PyGILState_Ensure();
};

using Object = std::unique_ptr<PyObject, void (*)(PyObject*)>;

Object owned(PyObject* object) { return {object, Py_DecRef}; }

std::string text_of(const Object& string) {
  const char* text = string ? PyUnicode_AsUTF8AndSize(string.get(), nullptr) : nullptr;
  PyErr_Clear();
  return text != nullptr ? text : "";
}

/// Judges any other exception by what a Python caller would have seen. That covers the errors of
/// dispatch modes and Python kernels, and clears them from the interpreter.
Refusal classify_as_python() {
  const InterpreterLock lock;
  torch::translate_exception_to_python(std::current_exception());
  PyObject* type = nullptr;
  PyObject* value = nullptr;
  PyObject* traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  if (type == nullptr) {
    return {ASSAY_FAILED, "Python code failed without raising an exception"};
  }
  PyErr_NormalizeException(&type, &value, &traceback);
  const std::array references = {owned(type), owned(value), owned(traceback)};

  const std::string name = text_of(owned(PyObject_GetAttrString(type, "__name__")));
  const std::string message =
      name + ": " + without_kernel_list(text_of(owned(PyObject_Str(value))));
  const auto is = [&](PyObject* base) { return PyErr_GivenExceptionMatches(type, base) != 0; };
  if (is(PyExc_NotImplementedError)) {
    return {ASSAY_UNSUPPORTED, message};
  }
  const bool device_error = name == "OutOfMemoryError" || name == "AcceleratorError";
  const bool refusal =
      is(PyExc_RuntimeError) || is(PyExc_ValueError) || is(PyExc_IndexError) || is(PyExc_TypeError);
  return {refusal && !device_error ? status_by_wording(message) : ASSAY_FAILED, message};
}

}  // namespace

Refusal classify(const std::exception& error) {
  const auto* native = dynamic_cast<const c10::Error*>(&error);
  return native != nullptr ? classify_native(*native) : classify_as_python();
}

}  // namespace assay::pytorch
