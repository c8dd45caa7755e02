#include "assay/conformance/judge/choices.h"

#include <fmt/core.h>

#include <memory>

#include "assay/conformance/judge/compare.h"
#include "assay/conformance/plugin/staging.h"
#include "assay/opinfo/oracle/variates.h"

namespace assay::conformance {
namespace {

using namespace opinfo;
using Arrays = std::vector<Array>;

/// Arrays that own their elements. An opaque result is as it came, and does not exist if it is
/// None.
Arrays read_results(Backend& backend, const Meta& meta, const Handles& results) {
  backend.read_ahead(results);
  Arrays arrays(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = meta.results[i];
    if (result.opaque && results[i] == nullptr) {
      continue;
    }
    const Description got = backend.describe(results[i]);
    if (!result.opaque) {
      compare_metadata(results.size() == 1 ? "result" : fmt::format("results[{}]", i), result, got);
    }
    arrays[i] = array_of(got.dtype, got.geometry.sizes, backend.read(results[i], got));
  }
  return arrays;
}

/// Runs a check of these results, and shows them if it throws Violation.
void explaining(const Arrays& got, const std::function<void()>& check) {
  try {
    check();
  } catch (const Violation& violation) {
    Defect defect = broken_rule(Symptom::values, violation.what());
    for (const Array& array : got) {
      defect.excerpt += array.exists() ? show_line("got", array, 0) : "";
    }
    throw Defect(defect);
  }
}

Arrays results_of_call(Backend& backend, const Call& call, const Meta& meta) {
  const Memory memory(call);
  const StagedCall staged(backend, memory);
  const std::vector<Tensor> returned = invoke(backend, call, staged.tensors());
  compare_count(returned, meta.returned_count(*call.schema));
  return read_results(backend, meta, result_handles(meta, staged.tensors(), returned));
}

void require_equal(const Array& first, const Array& second) {
  for (std::int64_t i = 0, count = first.count(); i < count; ++i) {
    if (!accepts(first[i], second[i])) {
      throw broken_rule(Symptom::values, "two calls with the same seed give different results" +
                                             show_line("first", first, i) +
                                             show_line("second", second, i));
    }
  }
}

}  // namespace

Handles result_handles(const Meta& meta, const Handles& arguments,
                       const std::vector<Tensor>& returned) {
  Handles results(meta.results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<int> target = meta.results[i].target;
    results[i] = target ? arguments[*target] : returned[i].get();
  }
  return results;
}

void follow_choices(Backend& backend, const Meta& meta, const Handles& results,
                    const std::function<void(std::span<const Array>)>& follow) {
  const Arrays got = meta.follows_choices ? read_results(backend, meta, results) : Arrays();
  explaining(got, [&] { follow(got); });
}

void check_together(Backend& backend, const Meta& meta, const Expected& expected,
                    const Handles& results) {
  if (!expected.verify && !expected.variates) {
    return;
  }
  const Arrays got = read_results(backend, meta, results);
  explaining(got, [&] {
    if (expected.verify) {
      expected.verify(got);
    }
    if (expected.variates) {
      check_uniform(expected.variates(got));
    }
  });
}

void check_seeding(Backend& backend, const Call& original) {
  const Memory memory(original);
  Oracle oracle(original, operands_of(memory));
  const Meta& meta = oracle.meta();
  const Expected expected = oracle.eval();
  if (!expected.variates || meta.may_refuse) {
    return;
  }
  Call call = original;
  const Arrays first = results_of_call(backend, call, meta);
  Arrays second = results_of_call(backend, call, meta);
  const std::optional<std::size_t> place = call.schema->index_of("generator");
  if (auto* const seed = place ? std::get_if<Token>(&call.arguments[*place]) : nullptr) {
    require_equal(first.front(), second.front());
    ++seed->value;
    second = results_of_call(backend, call, meta);
  }
  explaining(second, [&] {
    const Variates earlier = expected.variates(first);
    check_independent(earlier, expected.variates(second));
  });
}

}  // namespace assay::conformance
