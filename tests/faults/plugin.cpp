// A plug-in that passes everything on to the reference backend, but for `-o fault=NAME`, to which
// a following `-o second=NAME` adds another.

#include <algorithm>
#include <map>

#include "faults/effects.h"

namespace assay::faults {
namespace {

std::optional<Fault> chosen_fault(const Options& options) {
  std::optional<Fault> fault;
  for (const auto& [key, value] : options) {
    if (key == "fault") {
      fault = find_fault(value);
    } else if (key == "second" && fault) {
      fault = with_second_fault(*fault, value);
    } else {
      throw Refusal(ASSAY_INVALID_ARGUMENT,
                    "unknown option '" + key + "': give fault, then second");
    }
  }
  return fault;
}

class FaultyBackend {
 public:
  using Buffer = client::Buffer;
  using Tensor = client::Tensor;

  struct Operator {
    const Schema& schema;
    const AssayOperator* inner;
    bool faulty;
  };

  explicit FaultyBackend(const Options& options) : fault_(chosen_fault(options)) {
    info_.name = "faults";
    if (fault_ && fault_->declare) {
      fault_->declare(info_);
    }
  }
  FaultyBackend(const FaultyBackend&) = delete;
  FaultyBackend& operator=(const FaultyBackend&) = delete;
  ~FaultyBackend() { memory() = {}; }

  const AssayInfo& info() const { return info_; }

  static Buffer allocate(size_t bytes, size_t guard, AssayDevice device) {
    return Buffer(bytes, guard, device);
  }

  static void upload(Buffer& buffer, size_t offset, std::span<const std::byte> source) {
    buffer.upload(offset, source);
  }

  static void download(Buffer& buffer, size_t offset, std::span<std::byte> target) {
    buffer.download(offset, target);
  }

  static Tensor make_tensor(Buffer& buffer, const AssayGeometry& g) {
    return {buffer,
            {dtype_from_abi(g.dtype).value(), Ints(g.sizes, g.sizes + g.rank),
             Ints(g.strides, g.strides + g.rank), g.offset}};
  }

  static void describe(Tensor& tensor, AssayTensorInfo& info) {
    std::uint64_t hidden = 0;
    for (const auto& [written, count] : memory().hidden_writes) {
      hidden = written.shares_storage_with(tensor) ? count : hidden;
    }
    info = tensor.info();
    info.version -= std::min(hidden, info.version);
  }

  static void read(Tensor& tensor, size_t offset, std::span<std::byte> target) {
    tensor.read(offset, target);
  }

  const Operator& lookup(std::string_view name) {
    const std::string overload(name);
    const AssayOperator* inner = nullptr;
    session_.invoke(&AssayPlugin::lookup, overload.c_str(), &inner);
    const bool faulty = fault_ && fault_->lives_in(overload);
    return operators_.try_emplace(overload, Operator{*find_schema(name), inner, faulty})
        .first->second;
  }

  bool supports(const Operator& op, Dtype dtype) const {
    return session_.plugin().supports(session_.backend(), op.inner, to_abi(dtype)) != 0;
  }

  void call(const Operator& op, std::span<const AssayValue> arguments,
            Results<Tensor>& results) const {
    const auto unwrap = [](AssayTensor* handle) { return tensor_of<Tensor>(handle); };
    const Call call(op.schema, Value::from_abi(abi::list(arguments), unwrap).list());
    std::vector<std::vector<AssayValue>> unused;
    for (const Value& result : op.faulty ? run_with_fault(call) : call.run()) {
      if (result.is_tensor()) {
        results.add_tensor(result.tensor());
      } else if (result.tag() == ASSAY_TAG_LIST) {
        results.add_tensor_list(result.tensors());
      } else {
        results.add(result.to_abi_value(unused));
      }
    }
  }

  void manual_seed(std::uint64_t seed) const {
    memory().seed = seed;
    memory().draws_since_seed = 0;
    session_.invoke(&AssayPlugin::manual_seed, seed);
  }

  void require_grad(Tensor& tensor) const {
    if ((info_.capabilities & ASSAY_CAN_AUTOGRAD) == 0) {
      throw Refusal(ASSAY_FAILED, "autograd was not declared");
    }
    leaf(tensor);
  }

  static Gradients grad(const std::vector<Tensor>& outputs, std::vector<Tensor> cotangents,
                        const std::vector<Tensor>& inputs, bool create_graph) {
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (memory().output && memory().output->handle() == outputs[i].handle()) {
        cotangents[i] = memory().on_cotangent(cotangents[i]);
      }
    }
    Gradients gradients = client::grad(outputs, cotangents, inputs, create_graph);
    for (std::optional<Tensor>& gradient : gradients) {
      if (gradient && memory().on_gradient) {
        gradient = memory().on_gradient(*gradient);
      }
    }
    return gradients;
  }

 private:
  List run_with_fault(const Call& call) const {
    if (!fault_->strikes(call)) {
      return call.run();
    }
    try {
      const List results = fault_->effect(call);
      // The effect may have written through another tensor, which the caller must not get.
      const std::vector<Parameter>& returned = call.schema().results;
      return returned.size() == 1 && returned[0].type.written ? List{call.target()} : results;
    } catch (const DeliberateRefusal&) {
      throw;
    } catch (const std::exception&) {
      return call.run();
    }
  }

  std::optional<Fault> fault_;
  Session session_{CORRECT_BACKEND};
  AssayInfo info_ = session_.info();
  std::map<std::string, Operator> operators_;
};

}  // namespace
}  // namespace assay::faults

const AssayPlugin* assay_plugin() { return assay::plugin_table<assay::faults::FaultyBackend>(); }
