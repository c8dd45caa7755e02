#include "assay/opinfo/oracle/operand.h"

#include "assay/opinfo/array/operations.h"
#include "assay/opinfo/number/codec.h"

namespace assay::opinfo {
namespace {

/// The tensor's values, as they are if no two elements share memory.
Array pattern_of(const Memory& memory, int tensor) {
  const auto reader = [&memory, tensor](Run run, std::span<Number> block) {
    const Dtype dtype = memory.slots()[tensor].spec->dtype;
    const Bytes& pattern = memory.pattern(tensor);
    const std::int64_t period = std::ssize(pattern) / element_size(dtype);
    for (std::size_t k = 0; k < block.size();) {
      const std::int64_t phase = run[k] % period;
      const std::span part = run.until(k, period - phase, block);
      decode(dtype, &pattern[phase * element_size(dtype)], run.step, part);
      k += part.size();
    }
  };
  const TensorSpec& spec = *memory.slots()[tensor].spec;
  return {spec.dtype, spec.geometry.sizes, reader, fill_period(spec)};
}

Array storage_of(const Memory& memory, int tensor, Dtype dtype) {
  const auto reader = [&memory, tensor, dtype](Run run, std::span<Number> block) {
    decode(dtype, memory.storage(tensor) + run.first * element_size(dtype), run.step, block);
    for (Number& element : block.first(dtype == Dtype::boolean ? block.size() : 0)) {
      element = open_if(element.re > 1, element);
    }
  };
  return {dtype,
          {static_cast<std::int64_t>(memory.storage_bytes(tensor)) / element_size(dtype)},
          reader};
}

/// Whether the buffer holds other values for the tensor than its own pattern has.
bool is_overwritten(const Memory& memory, int tensor) {
  const TensorSpec& spec = *memory.slots()[tensor].spec;
  return memory.is_shared(tensor) || spec.geometry.may_overlap_itself() ||
         (spec.fill.kind == Values::poison && !memory.slots()[tensor].parameter->is_out());
}

std::vector<Operand> make_operands(const Memory& memory, bool with_buffers) {
  std::vector<Operand> operands;
  operands.reserve(memory.slots().size());
  for (int i = 0; i < std::ssize(memory.slots()); ++i) {
    const TensorSpec& spec = *memory.slots()[i].spec;
    Array values = with_buffers && is_overwritten(memory, i)
                       ? select(storage_of(memory, i, spec.dtype), spec.geometry)
                       : pattern_of(memory, i);
    operands.push_back({std::move(values), spec.geometry, false,
                        static_cast<std::int64_t>(memory.storage_bytes(i)),
                        [&memory, i](Dtype dtype) { return storage_of(memory, i, dtype); }});
  }
  return operands;
}

}  // namespace

Operand operand_of(const Scalar& scalar) {
  return {constant_array({}, to_number(scalar)), {}, true};
}

std::vector<Operand> operands_of(const Memory& memory) { return make_operands(memory, true); }

std::vector<Operand> operands_without_buffers(const Memory& memory) {
  return make_operands(memory, false);
}

Array array_of(Dtype dtype, Shape sizes, Bytes elements) {
  auto reader = [dtype, elements = std::move(elements)](Run run, std::span<Number> block) {
    decode(dtype, &elements[run.first * element_size(dtype)], run.step, block);
  };
  return {dtype, std::move(sizes), std::move(reader)};
}

}  // namespace assay::opinfo
