// The harness's side of the ABI. Nothing that a plug-in says is trusted before it is checked here.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "assay/api/abi.h"
#include "assay/conformance/case/failure.h"
#include "assay/conformance/plugin/read_ahead.h"
#include "assay/opinfo/call/memory.h"

namespace assay::conformance {

/// A status other than ASSAY_OK. An answer that breaks the ABI's rules counts as ASSAY_FAILED.
class BackendError : public std::runtime_error {
 public:
  BackendError(AssayStatus status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  AssayStatus status() const { return status_; }

 private:
  AssayStatus status_;
};

/// The library stays loaded. Throws UserError if it cannot be, or is no plug-in.
const AssayPlugin* load_plugin(const std::filesystem::path& library);

/// The defect of a valid call that ended so.
Defect refusal_of(const BackendError& error);

struct BackendInfo {
  std::string name;
  std::string version;
  std::string device;
  std::uint64_t capabilities = 0;
  std::int32_t max_rank = 0;
  std::int32_t alignment = 0;
  std::int32_t max_workers = 0;

  bool has(std::uint64_t wanted) const { return (capabilities & wanted) == wanted; }
  bool has_elements() const { return !has(ASSAY_SHAPES_ONLY); }
  bool takes_any_layout() const { return has(ASSAY_CAN_STRIDED) && alignment == 0; }
  /// As in "mine 0.1 on cpu". A backend need not have a version.
  std::string title() const;
};

/// AssayKernel.
enum class Kernel : std::uint8_t { native, composite, fallback };

inline constexpr std::array<std::string_view, 3> kernel_names = {"native", "composite", "fallback"};

constexpr std::string_view name(Kernel kernel) {
  return kernel_names[static_cast<std::size_t>(kernel)];
}

/// A tensor's present state. Its elements are known to lie within its storage.
struct Description {
  Dtype dtype;
  opinfo::Geometry geometry;
  std::uint64_t storage_id;
  std::uint64_t version;
  bool requires_grad;
};

template <class Handle>
struct Release {
  AssayBackend* backend = nullptr;
  void (*function)(AssayBackend*, Handle*) = nullptr;
  void operator()(Handle* handle) const { function(backend, handle); }
};
using Buffer = std::unique_ptr<AssayBuffer, Release<AssayBuffer>>;
using Tensor = std::unique_ptr<AssayTensor, Release<AssayTensor>>;
using Handles = std::vector<AssayTensor*>;

Handles handles_of(const std::vector<Tensor>& tensors);

/// A buffer from its first byte on, with host memory of the size to copy.
struct BufferImage {
  AssayBuffer* buffer;
  std::span<const std::byte> bytes;
};

/// Each function is that of abi.h, and throws BackendError.
class Backend {
 public:
  /// Loads and opens a plug-in, which stays loaded. Throws UserError if that fails.
  Backend(const std::filesystem::path& library, std::span<const std::string> options);
  Backend(const AssayPlugin* table, std::span<const std::string> options);
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  ~Backend();

  const BackendInfo& info() const { return info_; }
  /// For calling the plug-in with nothing in between.
  const AssayPlugin& table() const { return table_; }
  AssayBackend* handle() const { return backend_; }

  Buffer allocate(std::size_t bytes, std::size_t guard);
  void upload(const Buffer& buffer, std::size_t offset, std::span<const std::byte> source);
  /// In one batch, if the plug-in takes batches.
  void upload(std::span<const BufferImage> images);
  void download(const Buffer& buffer, std::size_t offset, std::span<std::byte> target);
  Tensor make_tensor(const Buffer& buffer, Dtype dtype, const opinfo::Geometry& geometry);
  Description describe(AssayTensor* tensor);
  /// The tensor's elements in row-major order. They are gathered here, not by the backend.
  opinfo::Bytes read(AssayTensor* tensor, const Description& description);
  /// If the plug-in takes batches, fetches in one what `read` and `download` will be asked for
  /// before anything else is done. Null tensors are passed over, and only an image's size matters.
  void read_ahead(const Handles& tensors, std::span<const BufferImage> buffers = {});

  /// Null if the backend lacks the overload.
  const AssayOperator* lookup(const Schema& schema);
  /// Empty if the plug-in leaves it to be found out by trying.
  std::optional<bool> declares(const AssayOperator* op, Dtype dtype);
  Kernel kernel(const AssayOperator* op);
  /// Empty if it declares none, or lacks the overload.
  std::string limits(const Schema& schema);
  std::string served_by();
  /// Calls and waits for the device. Returns the tensors among the results, lists flattened.
  /// A None in a tuple is null.
  std::vector<Tensor> call(const AssayOperator* op, std::span<const AssayValue> arguments);
  /// The same without waiting.
  std::vector<Tensor> enqueue(const AssayOperator* op, std::span<const AssayValue> arguments);
  void sync();
  /// As `call`, for an overload that returns a number.
  opinfo::Scalar call_for_number(const AssayOperator* op, std::span<const AssayValue> arguments);

  void manual_seed(std::uint64_t seed);

  void require_grad(AssayTensor* tensor);
  /// A null gradient is zero.
  std::vector<Tensor> grad(const Handles& outputs, const Handles& cotangents, const Handles& inputs,
                           bool create_graph);

 private:
  void check(AssayStatus status) const;
  Tensor adopt(AssayTensor* tensor) const { return {tensor, {backend_, table_.release_tensor}}; }

  AssayPlugin table_{};
  AssayBackend* backend_ = nullptr;
  BackendInfo info_;
  ReadAhead read_ahead_;
};

}  // namespace assay::conformance
