// The reference on arguments that no case id can hold: sizes that overflow or cannot be allocated.
#include <gmock/gmock.h>

#include "assay/conformance/case/words.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/conformance/plugin/staging.h"
#include "assay/opinfo/registry/plain_calls.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

/// The last is too many elements for any memory, but overflows nothing by itself.
constexpr std::array<std::int64_t, 5> extremes = {INT64_MAX, INT64_MIN, INT64_MAX / 2 + 2,
                                                  INT64_MIN / 2 - 1, 1L << 47};

/// The call with one integer, one member of a list of them, or a whole list, set to `value`.
std::vector<Call> with_extreme(const Call& call, std::int64_t value) {
  std::vector<Call> calls;
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Type& type = call.schema->parameters[i].type;
    if (type.base != BaseType::integer) {
      continue;
    }
    if (!type.list) {
      calls.emplace_back(call).arguments[i] = Scalar(value);
      continue;
    }
    const auto* const given = std::get_if<Shape>(&call.arguments[i]);
    const Shape list = given != nullptr && !given->empty() ? *given : Shape{1};
    for (std::size_t item = 0; item < list.size(); ++item) {
      Shape changed = list;
      changed[item] = value;
      calls.emplace_back(call).arguments[i] = changed;
    }
    calls.emplace_back(call).arguments[i] = Shape(list.size(), value);
  }
  return calls;
}

using State = std::vector<std::tuple<Geometry, std::uint64_t, Bytes>>;

State state_of(Backend& backend, const StagedCall& staged) {
  State state;
  for (AssayTensor* tensor : staged.tensors()) {
    const Description description = backend.describe(tensor);
    state.emplace_back(description.geometry, description.version,
                       backend.read(tensor, description));
  }
  return state;
}

/// True if the call was refused.
bool expect_harmless(Backend& backend, const Call& call) {
  const Memory memory(call);
  const StagedCall staged(backend, memory);
  const State before = state_of(backend, staged);
  try {
    invoke(backend, call, staged.tensors());
    return false;
  } catch (const BackendError& error) {
    EXPECT_TRUE(state_of(backend, staged) == before) << describe(call) << ": " << error.what();
    if (error.status() != ASSAY_INVALID_ARGUMENT) {
      EXPECT_THAT(error.what(), testing::HasSubstr("allocate")) << describe(call);
    }
    return true;
  }
}

TEST(ExtremeArguments, AreRefusedWithTheTensorsUntouchedOrElseServed) {
  Backend backend(std::filesystem::path(ASSAY_CPU), {});
  int refused = 0;
  for (const Schema& schema : schemas()) {
    const Call plain = plain_call(schema, usual_dtype(schema)).value();
    for (const std::int64_t value : extremes) {
      for (const Call& call : with_extreme(plain, value)) {
        refused += expect_harmless(backend, call) ? 1 : 0;
      }
    }
  }
  EXPECT_GT(refused, 2000);
}

}  // namespace
}  // namespace assay::conformance
