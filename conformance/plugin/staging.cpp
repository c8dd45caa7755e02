#include "assay/conformance/plugin/staging.h"

#include "assay/api/value.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

struct Lowering {
  Handles::const_iterator& next_tensor;
  std::vector<std::vector<AssayValue>>& lists;

  AssayValue operator()(std::monostate) const { return abi::none(); }
  AssayValue operator()(bool value) const { return abi::boolean(value); }
  AssayValue operator()(std::int64_t value) const { return abi::integer(value); }
  AssayValue operator()(double value) const { return abi::real(value); }
  AssayValue operator()(std::complex<double> value) const { return abi::complex(value); }
  AssayValue operator()(const Scalar& scalar) const { return std::visit(*this, scalar); }
  AssayValue operator()(const TensorSpec&) const { return abi::tensor(*next_tensor++); }
  AssayValue operator()(const Shape& ints) const { return abi::ints(ints); }
  AssayValue operator()(const std::string& text) const { return abi::string(text.c_str()); }
  AssayValue operator()(Dtype dtype) const { return abi::tagged(ASSAY_TAG_DTYPE, to_abi(dtype)); }
  AssayValue operator()(Token token) const { return abi::tagged(token.tag, token.value); }

  template <class Item>
    requires(!std::is_integral_v<Item>)
  AssayValue operator()(const std::vector<Item>& items) const {
    std::vector<AssayValue>& list = lists.emplace_back();
    for (const Item& item : items) {
      if constexpr (std::is_same_v<Item, TensorSpec>) {
        list.insert(list.end(), item.nones_before, abi::none());
      }
      list.push_back((*this)(item));
    }
    return abi::list(list);
  }
};

const AssayOperator* operator_of(Backend& backend, const Call& call) {
  const AssayOperator* const op = backend.lookup(*call.schema);
  if (op == nullptr) {
    throw BackendError(ASSAY_UNSUPPORTED, "the backend has no " + call.schema->name);
  }
  return op;
}

}  // namespace

AbiArguments::AbiArguments(const Call& call, const Handles& tensors) {
  auto next_tensor = tensors.begin();
  const Lowering lower{next_tensor, lists_};
  values_.reserve(call.arguments.size());
  for (const Argument& argument : call.arguments) {
    values_.push_back(std::visit(lower, argument));
  }
}

std::vector<Tensor> invoke(Backend& backend, const Call& call, const Handles& tensors) {
  if (returns_number(*call.schema)) {
    invoke_for_number(backend, call, tensors);
    return {};
  }
  return backend.call(operator_of(backend, call), AbiArguments(call, tensors).values());
}

Scalar invoke_for_number(Backend& backend, const Call& call, const Handles& tensors) {
  return backend.call_for_number(operator_of(backend, call), AbiArguments(call, tensors).values());
}

bool is_resizable(const Schema& schema, const Slot<const TensorSpec>& slot) {
  return slot.parameter->is_out() ? slot.spec->geometry.sizes == Shape{0}
                                  : slot.parameter->type.written && opinfo_of(schema).resizes_self;
}

StagedCall::StagedCall(Backend& backend, const Memory& memory) : buffers_(memory.slots().size()) {
  std::vector<BufferImage> images;
  for (int i = 0; i < std::ssize(buffers_); ++i) {
    if (memory.owner(i) == i) {
      const std::size_t guard =
          is_resizable(*memory.call().schema, memory.slots()[i]) ? 0 : Memory::guard;
      const std::size_t bytes = memory.storage_bytes(i);
      buffers_[i] = backend.allocate(bytes, guard);
      images.push_back({buffers_[i].get(), {memory.storage(i) - guard, bytes + 2 * guard}});
      if (guard != 0) {
        guarded_.push_back(images.back());
      }
    }
  }
  backend.upload(images);
  for (int i = 0; i < std::ssize(buffers_); ++i) {
    const TensorSpec& spec = *memory.slots()[i].spec;
    const int owner = memory.owner(i);
    if (owner != i && memory.call().seed % 2 == 0 &&
        spec.geometry == memory.slots()[owner].spec->geometry) {
      // Half of the exact aliases are one tensor passed twice, and half are two tensors.
      handles_.push_back(handles_[owner]);
      continue;
    }
    tensors_.push_back(backend.make_tensor(buffers_[owner], spec.dtype, spec.geometry));
    handles_.push_back(tensors_.back().get());
  }
}

}  // namespace assay::conformance
