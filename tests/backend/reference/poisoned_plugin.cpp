// A device on which `neg` of int16 faults as a GPU kernel does: the call itself succeeds, and from
// then on everything fails for as long as the process lives.
#include "assay/reference/plugin/backend.h"

namespace {

using namespace assay::reference;

// NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): plugin_table calls them by name.
class PoisonedBackend : public Backend {
 public:
  explicit PoisonedBackend(const assay::Options& options)
      : Backend(options, Device::cpu, 0), info_(Backend::info()) {
    info_.device = "accelerator";
  }

  const AssayInfo& info() const { return info_; }

  void call(const Operator& op, std::span<const AssayValue> arguments,
            assay::Results<Tensor>& results) {
    sync();
    Backend::call(op, arguments, results);
    poisoned_ = op.schema().name == "neg" &&
                assay::tensor_of<Tensor>(arguments[0].as.tensor).dtype() == assay::Dtype::int16;
  }

  void upload(Buffer& buffer, std::size_t offset, std::span<const std::byte> source) const {
    sync();
    Backend::upload(buffer, offset, source);
  }

  void download(Buffer& buffer, std::size_t offset, std::span<std::byte> target) const {
    sync();
    Backend::download(buffer, offset, target);
  }

  void read(Tensor& tensor, std::size_t offset, std::span<std::byte> target) const {
    sync();
    Backend::read(tensor, offset, target);
  }

  void sync() const {
    if (poisoned_) {
      throw Error(Error::Kind::failed, "an illegal memory access was encountered");
    }
  }

 private:
  AssayInfo info_;
  bool poisoned_ = false;
};
// NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace

const AssayPlugin* assay_plugin() { return assay::plugin_table<PoisonedBackend>(); }
