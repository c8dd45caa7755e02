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

/// Arrays that own their elements. An opaque result is as it came, and lacks `at` if it is None.
Arrays read_results(Backend& backend, const Expected& expected, const Handles& results) {
  backend.read_ahead(results);
  Arrays arrays(results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const Result& result = expected.results[i];
    if (result.opaque && results[i] == nullptr) {
      continue;
    }
    const Description got = backend.describe(results[i]);
    if (!result.opaque) {
      compare_metadata(results.size() == 1 ? "result" : fmt::format("results[{}]", i), result, got);
    }
    const auto bytes = std::make_shared<Bytes>(backend.read(results[i], got));
    arrays[i] = {got.dtype, got.geometry.sizes, [bytes, dtype = got.dtype](std::int64_t k) {
                   const Parts value = decode(dtype, &(*bytes)[k * element_size(dtype)]);
                   return exactly(dtype, value.re, value.im);
                 }};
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
      defect.excerpt += array.at ? show_line("got", array, 0) : "";
    }
    throw Defect(defect);
  }
}

Arrays results_of_call(Backend& backend, const Call& call, const Expected& expected) {
  const Memory memory(call);
  const StagedCall staged(backend, memory);
  const std::vector<Tensor> returned = invoke(backend, call, staged.tensors());
  compare_count(returned, expected.returned_count(*call.schema));
  return read_results(backend, expected, result_handles(expected, staged.tensors(), returned));
}

void require_equal(const Array& first, const Array& second) {
  for (std::int64_t i = 0, count = first.count(); i < count; ++i) {
    const Number again = second.at(i);
    if (!accepts(first.at(i), {again.re, again.im})) {
      throw broken_rule(Symptom::values, "two calls with the same seed give different results" +
                                             show_line("first", first, i) +
                                             show_line("second", second, i));
    }
  }
}

}  // namespace

Handles result_handles(const Expected& expected, const Handles& arguments,
                       const std::vector<Tensor>& returned) {
  Handles results(expected.results.size());
  for (std::size_t i = 0; i < results.size(); ++i) {
    const std::optional<int> target = expected.results[i].target;
    results[i] = target ? arguments[*target] : returned[i].get();
  }
  return results;
}

void follow_choices(Backend& backend, const Expected& expected, const Handles& results) {
  if (expected.follow) {
    const Arrays got = read_results(backend, expected, results);
    explaining(got, [&] { expected.follow(got); });
  }
}

void check_together(Backend& backend, const Expected& expected, const Handles& results) {
  if (!expected.verify && !expected.variates) {
    return;
  }
  const Arrays got = read_results(backend, expected, results);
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
  const Expected expected = expect(original, operands_of(memory));
  if (!expected.variates || expected.may_refuse) {
    return;
  }
  Call call = original;
  const Arrays first = results_of_call(backend, call, expected);
  Arrays second = results_of_call(backend, call, expected);
  const std::optional<std::size_t> place = call.schema->index_of("generator");
  if (auto* const seed = place ? std::get_if<Token>(&call.arguments[*place]) : nullptr) {
    require_equal(first.front(), second.front());
    ++seed->value;
    second = results_of_call(backend, call, expected);
  }
  explaining(second, [&] {
    const Variates earlier = expected.variates(first);
    check_independent(earlier, expected.variates(second));
  });
}

}  // namespace assay::conformance
