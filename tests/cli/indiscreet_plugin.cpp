// The reference backend, but every call fails with an error that repeats the plug-in's options.
// With the option start=no, so does its start.
#include <dlfcn.h>

#include <string>

#include "assay/api/abi.h"

namespace {

AssayPlugin inner;
std::string complaint = "denied:";

AssayStatus open_backend(const char* const* options, size_t count, AssayBackend** backend) {
  for (size_t i = 0; i < count; ++i) {
    complaint.append(" ").append(options[i]);
  }
  return complaint.ends_with("start=no") ? ASSAY_INVALID_ARGUMENT : inner.open(nullptr, 0, backend);
}

}  // namespace

const AssayPlugin* assay_plugin() {
  void* const library = ::dlopen(ASSAY_CPU, RTLD_NOW);
  inner = *reinterpret_cast<decltype(&assay_plugin)>(::dlsym(library, "assay_plugin"))();
  static AssayPlugin table = inner;
  table.open = open_backend;
  table.call = [](auto...) -> AssayStatus { return ASSAY_INVALID_ARGUMENT; };
  table.last_error = [](AssayBackend*) { return complaint.c_str(); };
  return &table;
}
