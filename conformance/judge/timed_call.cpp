#include "assay/conformance/judge/timed_call.h"

#include <chrono>

#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"

namespace assay::conformance {

using namespace opinfo;

TimedCall::TimedCall(Subject& subject, Case item)
    : backend_(subject.backend),
      item_{item.check, std::move(item.call), /*sampled=*/true},
      prediction_(subject, item_),
      staged_(backend_, prediction_.memory()),
      arguments_(item_.call, staged_.tensors()) {}

void TimedCall::check(Evidence& evidence) {
  const Meta& meta = prediction_.meta();
  if (returns_number(*item_.call.schema)) {
    const Scalar got = invoke_for_number(backend_, item_.call, staged_.tensors());
    prediction_.compare(evidence, "result", prediction_.eval(), 0,
                        element_of(got, meta.results.front()));
    return;
  }
  const std::vector<Tensor> returned = invoke(backend_, item_.call, staged_.tensors());
  compare_count(returned, meta.returned_count(*item_.call.schema));
  const Handles results = result_handles(meta, staged_.tensors(), returned);
  const Expected expected = prediction_.eval(results);
  for (std::size_t i = 0; i < meta.results.size(); ++i) {
    if (!meta.results[i].opaque) {
      const Description got = backend_.describe(results[i]);
      compare_metadata("result", meta.results[i], got);
      prediction_.compare(evidence, "result", expected, i, backend_.read(results[i], got));
    }
  }
}

void TimedCall::restore_targets() {
  const Memory& memory = prediction_.memory();
  for (int i = 0; i < std::ssize(memory.slots()); ++i) {
    const Slot<const TensorSpec>& slot = memory.slots()[i];
    if (slot.parameter->type.written && !slot.parameter->is_out() &&
        slot.spec->fill.kind != Values::poison && !is_resizable(*item_.call.schema, slot)) {
      backend_.upload(staged_.buffer(memory.owner(i)), 0, memory.buffer(i));
    }
  }
  backend_.sync();
}

double TimedCall::time(std::int64_t calls) {
  restore_targets();
  const AssayOperator* const op = backend_.lookup(*item_.call.schema);
  const bool number = returns_number(*item_.call.schema);
  const auto start = std::chrono::steady_clock::now();
  for (std::int64_t call = 0; call < calls; ++call) {
    if (number) {
      backend_.call_for_number(op, arguments_.values());
    } else {
      backend_.enqueue(op, arguments_.values());
    }
  }
  backend_.sync();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace assay::conformance
