// The library behind the plug-in ABI, for one device.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assay/api/plugin.h"
#include "assay/reference/dispatch/operator.h"

namespace assay::reference {

class Backend {
 public:
  using Tensor = reference::Tensor;
  using Operator = reference::Operator;

  struct Buffer {
    Ref<Storage> whole;   ///< With the guards.
    Ref<Storage> middle;  ///< What tensors are laid on; `whole` itself if there are no guards.
  };

  /// The device has been started. `max_workers` is as in AssayInfo.
  Backend(const Options& options, Device device, int max_workers);

  const AssayInfo& info() const { return info_; }
  Buffer allocate(std::size_t bytes, std::size_t guard, AssayDevice device) const;
  static void upload(Buffer& buffer, std::size_t offset, std::span<const std::byte> source);
  static void download(Buffer& buffer, std::size_t offset, std::span<std::byte> target);
  static Tensor make_tensor(Buffer& buffer, const AssayGeometry& geometry);
  void describe(Tensor& tensor, AssayTensorInfo& info) const;
  static void read(Tensor& tensor, std::size_t offset, std::span<std::byte> target);
  static const Operator& lookup(std::string_view name);
  static bool supports(const Operator& op, Dtype dtype) { return op.supports(dtype); }
  void call(const Operator& op, std::span<const AssayValue> arguments,
            Results<Tensor>& results) const;
  void sync() const { driver(device_).synchronize(); }
  static void manual_seed(std::uint64_t seed);
  static void require_grad(Tensor& tensor);
  static std::vector<std::optional<Tensor>> grad(const std::vector<Tensor>& outputs,
                                                 const std::vector<Tensor>& cotangents,
                                                 const std::vector<Tensor>& inputs,
                                                 bool create_graph);
  static Refusal explain(const std::exception& error);

 private:
  Device device_;
  AssayInfo info_;
};

}  // namespace assay::reference
