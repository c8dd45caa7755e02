#include "assay/opinfo/registry/specification.h"

namespace assay::opinfo {
namespace {

/// A call without tensors counts under the dtype that it asks for, or else under the one it makes.
Dtype dtype_of_factory(const Call& call) {
  if (const std::optional<Dtype> asked = Arguments(call, {}).get<Dtype>("dtype")) {
    return *asked;
  }
  const Meta meta = functional_meta(call);
  return meta.is_valid() ? meta.dtype() : Dtype::float32;
}

}  // namespace

Meta meta_of(const Call& call) {
  const Memory memory(call);
  return meta_of(opinfo_of(*call.schema), call, Arguments(call, operands_of(memory)));
}

Meta functional_meta(const Call& call) {
  const Memory memory(call);
  return functional_meta(opinfo_of(*call.schema), call, Arguments(call, operands_of(memory)));
}

Oracle::Oracle(const Call& call, std::vector<Operand> operands)
    : info_(opinfo_of(*call.schema)),
      operands_(std::move(operands)),
      arguments_(call, operands_),
      meta_(meta_of(info_, call, arguments_)) {}

Expected Oracle::eval(std::span<const Array> got) {
  arguments_.choices = got;
  return eval_of(info_, arguments_, meta_);
}

Dtype dtype_of(const Call& call) {
  const std::vector slots = call.tensors();
  const auto data = std::ranges::find_if(
      slots, [&](const auto& slot) { return is_data(*call.schema, *slot.parameter); });
  if (data != slots.end()) {
    return data->spec->dtype;
  }
  return slots.empty() ? dtype_of_factory(call) : slots.front().spec->dtype;
}

}  // namespace assay::opinfo
