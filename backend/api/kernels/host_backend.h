// What plugin.h asks of a backend, for a library of kernels in host memory.
#pragma once

#include "assay/api/kernels/library.h"
#include "assay/api/plugin.h"

namespace assay::kernels::detail {

class HostBackend {
 public:
  using Buffer = std::shared_ptr<Storage>;
  using Tensor = AnyTensor;
  using Operator = Overload;

  HostBackend(const char* name, const char* version, void (*define)(Library&),
              const Options& options) {
    library_.info_ = {sizeof(AssayInfo), name, version, "cpu", ASSAY_CAN_MUTATE, 0, 0, 0};
    for (const auto& [key, value] : options) {
      library_.options_[key] = value;
      library_.unknown_options_.insert(key);
    }
    define(library_);
    if (!library_.unknown_options_.empty()) {
      throw std::invalid_argument("unknown option '" + *library_.unknown_options_.begin() + "'");
    }
  }

  const AssayInfo& info() const { return library_.info_; }

  void manual_seed(std::uint64_t seed) const { library_.manual_seed_(seed); }

  static Buffer allocate(std::size_t bytes, std::size_t guard, AssayDevice) {
    Buffer buffer = std::make_shared<Storage>(bytes, guard);
    buffer->lend_guards();
    return buffer;
  }

  static void upload(Buffer& buffer, std::size_t offset, std::span<const std::byte> source) {
    std::ranges::copy(source, buffer->block() + offset);
  }

  static void download(Buffer& buffer, std::size_t offset, std::span<std::byte> target) {
    std::copy_n(buffer->block() + offset, target.size(), target.data());
  }

  static Tensor make_tensor(Buffer& buffer, const AssayGeometry& geometry) {
    Ints sizes(geometry.sizes, geometry.sizes + geometry.rank);
    if (geometry.offset != 0 ||
        !std::ranges::equal(strides_of(sizes), std::span(geometry.strides, sizes.size()))) {
      throw Refusal(ASSAY_UNSUPPORTED, "the tensor is not contiguous");
    }
    return {dtype_from_abi(geometry.dtype).value(), std::move(sizes), buffer};
  }

  void describe(Tensor& tensor, AssayTensorInfo& info) {
    strides_ = strides_of(tensor.sizes());
    info.dtype = to_abi(tensor.dtype());
    info.rank = static_cast<std::int32_t>(tensor.rank());
    info.sizes = tensor.sizes().data();
    info.strides = strides_.data();
    info.offset = 0;
    info.storage_id = reinterpret_cast<std::uintptr_t>(tensor.storage().get());
    info.storage_bytes = tensor.storage()->bytes();
    info.version = 0;
    info.device = ASSAY_DEVICE_BACKEND;
    info.requires_grad = 0;
  }

  static void read(Tensor& tensor, std::size_t offset, std::span<std::byte> target) {
    std::copy_n(tensor.storage()->data() + offset, target.size(), target.data());
  }

  const Overload& lookup(std::string_view name) const {
    const auto found = library_.overloads_.find(name);
    if (found == library_.overloads_.end()) {
      throw Refusal(ASSAY_UNSUPPORTED, "there is no kernel for " + std::string(name));
    }
    return found->second;
  }

  static bool supports(const Overload& overload, Dtype dtype) { return overload.supports(dtype); }

  static void call(const Overload& overload, std::span<const AssayValue> arguments,
                   Results<Tensor>& results) {
    overload.call(arguments, results);
  }

  static Refusal explain(const std::exception& error) {
    const bool invalid = dynamic_cast<const std::invalid_argument*>(&error) != nullptr;
    return {invalid ? ASSAY_INVALID_ARGUMENT : ASSAY_FAILED, error.what()};
  }

 private:
  static Ints strides_of(const Ints& sizes) {
    Ints strides(sizes.size(), 1);
    for (std::size_t dim = sizes.size(); dim > 1; --dim) {
      strides[dim - 2] = strides[dim - 1] * std::max<std::int64_t>(sizes[dim - 1], 1);
    }
    return strides;
  }

  Library library_;
  Ints strides_;
};

}  // namespace assay::kernels::detail
