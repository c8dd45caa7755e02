// Turns a C++ class into a plug-in: handles, statuses and exceptions are taken care of.
//
//   class MyBackend {
//    public:
//     using Buffer = ...;    // Any movable types; a handle owns one of them.
//     using Tensor = ...;
//     using Operator = ...;
//     explicit MyBackend(const assay::Options&);
//     const AssayInfo& info();
//     Buffer allocate(size_t bytes, size_t guard, AssayDevice);
//     void upload(Buffer&, size_t offset, std::span<const std::byte>);
//     void download(Buffer&, size_t offset, std::span<std::byte>);
//     Tensor make_tensor(Buffer&, const AssayGeometry&);
//     void describe(Tensor&, AssayTensorInfo&);
//     void read(Tensor&, size_t offset, std::span<std::byte>);
//     const Operator& lookup(std::string_view name);
//     void call(const Operator&, std::span<const AssayValue>, assay::Results<Tensor>&);
//
//     // Optional:
//     bool supports(const Operator&, assay::Dtype);
//     void sync();
//     AssayKernel kernel(const Operator&);
//     void upload_batch(std::span<const AssayCopy>);  // See buffer_of and tensor_of.
//     void download_batch(std::span<const AssayCopy>);
//     void manual_seed(uint64_t seed);
//     const char* limits(const Operator&);
//     const char* served_by();
//     void require_grad(Tensor&);
//     std::vector<std::optional<Tensor>> grad(std::vector<Tensor> outputs,
//         std::vector<Tensor> cotangents, std::vector<Tensor> inputs, bool create_graph);
//     static assay::Refusal explain(const std::exception&);  // Gives foreign errors a status.
//   };
//   const AssayPlugin* assay_plugin() { return assay::plugin_table<MyBackend>(); }
//
// abi.h has the contract of each function. Report a status by throwing assay::Refusal.
#pragma once

#include <charconv>
#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/api/abi.h"
#include "assay/api/dtype.h"
#include "assay/api/value.h"

namespace assay {

/// Any status but ASSAY_OK, with its message.
class Refusal : public std::runtime_error {
 public:
  Refusal(AssayStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  AssayStatus status() const { return status_; }

 private:
  AssayStatus status_;
};

/// The user's `-o KEY=VALUE` pairs, in order.
using Options = std::vector<std::pair<std::string, std::string>>;

/// The value of an option that is a count. Refuses anything but a positive integer.
inline int positive_option(const std::string& key, const std::string& value) {
  int number = 0;
  const auto [end, error] = std::from_chars(value.data(), value.data() + value.size(), number);
  if (error != std::errc() || end != value.data() + value.size() || number < 1) {
    throw Refusal(ASSAY_INVALID_ARGUMENT, key + " must be a positive integer, not '" + value + "'");
  }
  return number;
}

/// The tensor behind a handle that this header made.
template <class Tensor>
Tensor& tensor_of(AssayTensor* handle) {
  return *reinterpret_cast<Tensor*>(handle);
}

/// The buffer behind a handle that this header made.
template <class Buffer>
Buffer& buffer_of(AssayBuffer* handle) {
  return *reinterpret_cast<Buffer*>(handle);
}

/// Collects the results of one call. Its tensors pass to the harness only if the call succeeds.
template <class Tensor>
class Results {
 public:
  /// Appends a result that holds no tensor.
  void add(const AssayValue& value) { values_.push_back(value); }
  void add_tensor(Tensor tensor) { values_.push_back(own(std::move(tensor))); }

  template <class Range>
  void add_tensor_list(const Range& tensors) {
    std::vector<AssayValue>& items = lists_.emplace_back();
    for (const auto& tensor : tensors) {
      items.push_back(own(Tensor(tensor)));
    }
    values_.push_back(abi::list(items));
  }

  void clear() {
    values_.clear();
    lists_.clear();
    owned_.clear();
  }

  std::span<const AssayValue> hand_over() {
    for (std::unique_ptr<Tensor>& tensor : owned_) {
      std::ignore = tensor.release();
    }
    return values_;
  }

 private:
  AssayValue own(Tensor tensor) {
    owned_.push_back(std::make_unique<Tensor>(std::move(tensor)));
    return abi::tensor(reinterpret_cast<AssayTensor*>(owned_.back().get()));
  }

  std::vector<AssayValue> values_;
  std::vector<std::vector<AssayValue>> lists_;
  std::vector<std::unique_ptr<Tensor>> owned_;
};

namespace detail {

/// The C entry points of one backend class.
template <class Backend>
struct Entries {
  using Buffer = typename Backend::Buffer;
  using Tensor = typename Backend::Tensor;
  using Operator = typename Backend::Operator;

  struct State {
    explicit State(const Options& options) : backend(options) {}
    Backend backend;
    Results<Tensor> results;
  };

  static State& state(AssayBackend* handle) { return *reinterpret_cast<State*>(handle); }
  static Backend& self(AssayBackend* handle) { return state(handle).backend; }
  static Buffer& get(AssayBuffer* handle) { return buffer_of<Buffer>(handle); }
  static Tensor& get(AssayTensor* handle) { return tensor_of<Tensor>(handle); }
  static const Operator& get(const AssayOperator* handle) {
    return *reinterpret_cast<const Operator*>(handle);
  }

  static std::string& message() {
    static std::string text;
    return text;
  }

  static AssayStatus report(const Refusal& refusal) {
    message() = refusal.what();
    return refusal.status();
  }

  template <class Body>
  static AssayStatus guarded(const Body& body) {
    try {
      body();
      return ASSAY_OK;
    } catch (const Refusal& refusal) {
      return report(refusal);
    } catch (const std::exception& error) {
      if constexpr (requires { Backend::explain(error); }) {
        return report(Backend::explain(error));
      } else {
        return report({ASSAY_FAILED, error.what()});
      }
    } catch (...) {
      return report({ASSAY_FAILED, "the backend threw something that is no std::exception"});
    }
  }

  static AssayStatus open(const char* const* texts, size_t count, AssayBackend** backend) {
    return guarded([&] {
      Options options;
      for (const std::string_view text : std::span(texts, count)) {
        const size_t equals = text.find('=');
        if (equals == std::string_view::npos) {
          throw Refusal(ASSAY_INVALID_ARGUMENT, "option '" + std::string(text) + "' has no '='");
        }
        options.emplace_back(text.substr(0, equals), text.substr(equals + 1));
      }
      *backend = reinterpret_cast<AssayBackend*>(new State(options));
    });
  }

  static AssayStatus allocate(AssayBackend* backend, size_t bytes, size_t guard, AssayDevice device,
                              AssayBuffer** buffer) {
    return guarded([&] {
      *buffer =
          reinterpret_cast<AssayBuffer*>(new Buffer(self(backend).allocate(bytes, guard, device)));
    });
  }

  static AssayStatus upload(AssayBackend* backend, AssayBuffer* buffer, size_t offset,
                            const void* source, size_t bytes) {
    const std::span data(static_cast<const std::byte*>(source), bytes);
    return guarded([&] { self(backend).upload(get(buffer), offset, data); });
  }

  static AssayStatus download(AssayBackend* backend, AssayBuffer* buffer, size_t offset,
                              void* target, size_t bytes) {
    const std::span data(static_cast<std::byte*>(target), bytes);
    return guarded([&] { self(backend).download(get(buffer), offset, data); });
  }

  static AssayStatus make_tensor(AssayBackend* backend, AssayBuffer* buffer,
                                 const AssayGeometry* geometry, AssayTensor** tensor) {
    return guarded([&] { *tensor = adopt(self(backend).make_tensor(get(buffer), *geometry)); });
  }

  static AssayStatus describe(AssayBackend* backend, AssayTensor* tensor, AssayTensorInfo* info) {
    return guarded([&] { self(backend).describe(get(tensor), *info); });
  }

  static AssayStatus read(AssayBackend* backend, AssayTensor* tensor, size_t offset, void* target,
                          size_t bytes) {
    const std::span data(static_cast<std::byte*>(target), bytes);
    return guarded([&] { self(backend).read(get(tensor), offset, data); });
  }

  static AssayStatus lookup(AssayBackend* backend, const char* name, const AssayOperator** op) {
    return guarded(
        [&] { *op = reinterpret_cast<const AssayOperator*>(&self(backend).lookup(name)); });
  }

  static int32_t supports(AssayBackend* backend, const AssayOperator* op, AssayDtype code) {
    const std::optional<Dtype> dtype = dtype_from_abi(code);
    bool answer = false;
    guarded([&] { answer = dtype && self(backend).supports(get(op), *dtype); });
    return answer ? 1 : 0;
  }

  static AssayKernel kernel(AssayBackend* backend, const AssayOperator* op) {
    AssayKernel answer = ASSAY_KERNEL_NATIVE;
    guarded([&] { answer = self(backend).kernel(get(op)); });
    return answer;
  }

  static AssayStatus call(AssayBackend* backend, const AssayOperator* op,
                          const AssayValue* arguments, size_t argument_count,
                          const AssayValue** results, size_t* result_count) {
    return guarded([&] {
      Results<Tensor>& collected = state(backend).results;
      collected.clear();
      self(backend).call(get(op), std::span(arguments, argument_count), collected);
      const std::span<const AssayValue> values = collected.hand_over();
      *results = values.data();
      *result_count = values.size();
    });
  }

  static AssayStatus grad(AssayBackend* backend, AssayTensor* const* outputs,
                          AssayTensor* const* cotangents, size_t output_count,
                          AssayTensor* const* inputs, size_t input_count, int32_t create_graph,
                          AssayTensor** gradients) {
    return guarded([&] {
      std::vector<std::optional<Tensor>> found =
          self(backend).grad(copies(outputs, output_count), copies(cotangents, output_count),
                             copies(inputs, input_count), create_graph != 0);
      found.resize(input_count);
      for (size_t i = 0; i < input_count; ++i) {
        gradients[i] = found[i] ? adopt(std::move(*found[i])) : nullptr;
      }
    });
  }

  static AssayTensor* adopt(Tensor tensor) {
    return reinterpret_cast<AssayTensor*>(new Tensor(std::move(tensor)));
  }

  static std::vector<Tensor> copies(AssayTensor* const* handles, size_t count) {
    std::vector<Tensor> tensors;
    for (AssayTensor* handle : std::span(handles, count)) {
      tensors.push_back(get(handle));
    }
    return tensors;
  }

  static AssayPlugin table() {
    AssayPlugin plugin = {
        .struct_size = sizeof(AssayPlugin),
        .abi_version = ASSAY_ABI_VERSION,
        .open = open,
        .close = [](AssayBackend* backend) { delete &state(backend); },
        .last_error = [](AssayBackend*) { return message().c_str(); },
        .info = [](AssayBackend* backend) -> const AssayInfo* { return &self(backend).info(); },
        .allocate = allocate,
        .release_buffer = [](AssayBackend*, AssayBuffer* buffer) { delete &get(buffer); },
        .upload = upload,
        .download = download,
        .make_tensor = make_tensor,
        .release_tensor = [](AssayBackend*, AssayTensor* tensor) { delete &get(tensor); },
        .describe = describe,
        .read = read,
        .lookup = lookup,
        .call = call,
    };
    if constexpr (requires { &Backend::supports; }) {
      plugin.supports = supports;
    }
    if constexpr (requires { &Backend::sync; }) {
      plugin.sync = [](AssayBackend* backend) { return guarded([&] { self(backend).sync(); }); };
    }
    if constexpr (requires { &Backend::grad; }) {
      plugin.require_grad = [](AssayBackend* backend, AssayTensor* tensor) {
        return guarded([&] { self(backend).require_grad(get(tensor)); });
      };
      plugin.grad = grad;
    }
    if constexpr (requires { &Backend::kernel; }) {
      plugin.kernel = kernel;
    }
    if constexpr (requires { &Backend::upload_batch; }) {
      plugin.upload_batch = [](AssayBackend* backend, const AssayCopy* batch, size_t count) {
        return guarded([&] { self(backend).upload_batch({batch, count}); });
      };
    }
    if constexpr (requires { &Backend::download_batch; }) {
      plugin.download_batch = [](AssayBackend* backend, const AssayCopy* batch, size_t count) {
        return guarded([&] { self(backend).download_batch({batch, count}); });
      };
    }
    if constexpr (requires { &Backend::manual_seed; }) {
      plugin.manual_seed = [](AssayBackend* backend, uint64_t seed) {
        return guarded([&] { self(backend).manual_seed(seed); });
      };
    }
    if constexpr (requires { &Backend::limits; }) {
      plugin.limits = [](AssayBackend* backend, const AssayOperator* op) {
        const char* terms = nullptr;
        guarded([&] { terms = self(backend).limits(get(op)); });
        return terms;
      };
    }
    if constexpr (requires { &Backend::served_by; }) {
      plugin.served_by = [](AssayBackend* backend) {
        const char* server = nullptr;
        guarded([&] { server = self(backend).served_by(); });
        return server;
      };
    }
    return plugin;
  }
};

}  // namespace detail

/// What `assay_plugin` returns for this backend class.
template <class Backend>
const AssayPlugin* plugin_table() {
  static const AssayPlugin table = detail::Entries<Backend>::table();
  return &table;
}

}  // namespace assay
