#include "assay/opinfo/opinfo.h"

#include <algorithm>

namespace assay::opinfo {

namespace {

/// A call without tensors counts under the dtype that it asks for, or else under the one it makes.
Dtype dtype_of_factory(const Call& call) {
  const std::vector<Operand> no_tensors;
  if (const std::optional<Dtype> asked = Arguments(call, no_tensors).get<Dtype>("dtype")) {
    return *asked;
  }
  try {
    return expect_functional(call, no_tensors).results.front().dtype;
  } catch (const Invalid&) {
    return Dtype::float32;
  } catch (const Unspecified&) {
    return Dtype::float32;
  }
}

}  // namespace

std::size_t Expected::returned_count(const Schema& schema) const {
  const auto returned = [](const Result& result) { return result.updates.empty(); };
  return schema.results.empty() ? 0 : std::ranges::count_if(results, returned);
}

std::string reason_to_refuse(const Call& call) {
  try {
    const Memory memory(call);
    expect(call, operands_of(memory));
  } catch (const Invalid& invalid) {
    return invalid.what();
  }
  throw Unspecified();
}

bool is_data(const Schema& schema, const Parameter& parameter) {
  return std::ranges::count(opinfo_of(schema).auxiliary, parameter.name) == 0;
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
