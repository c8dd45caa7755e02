// The libtorch counterpart of dispatch_reference.h.
#pragma once

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/csrc/autograd/profiler_kineto.h>
#include <torch/csrc/jit/runtime/operator.h>

namespace library {

using at::empty;
using at::ones;
using at::Tensor;

inline constexpr at::ScalarType float32 = at::kFloat;
inline constexpr at::ScalarType float64 = at::kDouble;

inline Tensor view(const Tensor& x, at::IntArrayRef shape) { return x.view(shape); }
inline void add_(const Tensor& x, const Tensor& y) { x.add_(y); }
inline Tensor require_grad(const Tensor& x) { return x.requires_grad_(); }
inline void backward(const Tensor& x) { x.backward(); }

using Handle = c10::OperatorHandle;

inline Handle find_handle(const std::string& name, const std::string& overload) {
  return c10::Dispatcher::singleton().findSchemaOrThrow(("aten::" + name).c_str(),
                                                        overload.c_str());
}

inline torch::jit::Stack call_boxed(const Handle& handle, const Tensor& x, const Tensor& y,
                                    int alpha) {
  torch::jit::Stack stack = {x, y, alpha};
  handle.callBoxed(stack);
  return stack;
}

/// libtorch resolves by name only in its Python bindings. This is their method without Python: try
/// each overload of the registry until one does not throw.
inline torch::jit::Stack call_by_name(std::string_view name, const Tensor& x, const Tensor& y) {
  for (const auto& overload :
       torch::jit::getAllOperatorsFor(c10::Symbol::aten(std::string(name)))) {
    torch::jit::Stack stack = {x, y};
    try {
      overload->schema().checkAndNormalizeInputs(stack);
    } catch (const std::exception&) {
      continue;
    }
    overload->getOperation()(stack);
    return stack;
  }
  throw std::invalid_argument("no overload fits");
}

class Profiling {
 public:
  Profiling() {
    namespace impl = torch::profiler::impl;
    const impl::ProfilerConfig config(impl::ProfilerState::KINETO, /*report_input_shapes=*/true);
    torch::autograd::profiler::prepareProfiler(config, {impl::ActivityType::CPU});
    torch::autograd::profiler::enableProfiler(config, {impl::ActivityType::CPU});
  }
  Profiling(const Profiling&) = delete;
  Profiling& operator=(const Profiling&) = delete;
  ~Profiling() { torch::autograd::profiler::disableProfiler(); }
};

}  // namespace library
