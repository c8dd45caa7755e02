#include "assay/opinfo/patterns/pointwise.h"

namespace assay::opinfo {

Result pointwise_result(Dtype dtype, Shape sizes, Operands operands) {
  Result result{dtype, std::move(sizes)};
  const Geometry* shared = nullptr;
  for (const Operand* operand : operands) {
    if (operand->rank() == 0) {
      continue;
    }
    const Geometry& geometry = operand->geometry;
    if (geometry.sizes != result.sizes || !geometry.is_dense() ||
        (shared != nullptr && shared->strides != geometry.strides)) {
      return result;
    }
    shared = &geometry;
  }
  if (shared != nullptr) {
    result.strides = shared->strides;
  }
  return result;
}

Meta pointwise_meta(Operands operands, Dtype common, std::optional<Dtype> result) {
  Shape sizes;
  bool all_fit = true;
  for (const Operand* operand : operands) {
    sizes = broadcast(sizes, operand->sizes);
    all_fit = all_fit && fits(*operand, common);
  }
  Meta meta = pointwise_result(result.value_or(common), std::move(sizes), operands);
  meta.common_dtype = common;
  meta.may_refuse = !all_fit;
  return meta;
}

Array promoted(const Arguments& arguments, std::string_view name, const Meta& meta) {
  return cast(arguments.operand(name), meta.common_dtype.value());
}

}  // namespace assay::opinfo
