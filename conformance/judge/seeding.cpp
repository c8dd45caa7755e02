#include "assay/conformance/judge/seeding.h"

#include <fmt/core.h>

#include "assay/conformance/judge/choices.h"
#include "assay/conformance/judge/compare.h"
#include "assay/conformance/plugin/staging.h"
#include "assay/opinfo/oracle/variates.h"

namespace assay::conformance {
namespace {

using namespace opinfo;
using Arrays = std::vector<Array>;

/// The calls of one random case, which differ in nothing but their seeds.
struct Draws {
  Arrays of(const Call& call) const {
    const Memory memory(call);
    const StagedCall staged(backend, memory);
    const std::vector<Tensor> returned = invoke(backend, call, staged.tensors());
    compare_count(returned, meta.returned_count(*call.schema));
    return read_results(backend, meta, result_handles(meta, staged.tensors(), returned));
  }

  void require_independent(std::string_view calls, const Arrays& first,
                           const Arrays& second) const {
    explaining(second, [&] {
      try {
        const Variates earlier = expected.variates(first);
        check_independent(earlier, expected.variates(second));
      } catch (const Violation& violation) {
        throw Violation(violation.what() + std::string(calls));
      }
    });
  }

  Backend& backend;
  const Meta& meta;
  const Expected& expected;
};

void require_equal(std::string_view calls, const Arrays& first, const Arrays& second) {
  for (std::int64_t i = 0, count = first.front().count(); i < count; ++i) {
    if (!accepts(first.front()[i], second.front()[i])) {
      throw broken_rule(Symptom::values, fmt::format("{} give different results{}{}", calls,
                                                     show_line("first", first.front(), i),
                                                     show_line("second", second.front(), i)));
    }
  }
}

void check_own_generator(const Draws& draws, Call call, std::size_t place) {
  const Arrays first = draws.of(call);
  require_equal("two calls with the same seed", first, draws.of(call));
  ++std::get<Token>(call.arguments[place]).value;
  draws.require_independent("", first, draws.of(call));
}

void check_default_generator(const Draws& draws, const Call& call) {
  // Some generators take a seed of 0 to mean that there is none.
  const std::uint64_t seed = call.seed % 2 == 0 ? 0 : call.seed;
  draws.backend.manual_seed(seed);
  const Arrays first = draws.of(call);
  const Arrays second = draws.of(call);
  draws.require_independent("", first, second);
  draws.backend.manual_seed(seed);
  require_equal("two calls after the same manual_seed", first, draws.of(call));
  require_equal("the second calls after the same manual_seed", second, draws.of(call));
  draws.backend.manual_seed(seed + call.seed + 1);
  draws.require_independent(", after two different calls of manual_seed", first, draws.of(call));
}

}  // namespace

void check_seeding(Backend& backend, const Call& call) {
  const Memory memory(call);
  Oracle oracle(call, operands_of(memory));
  const Expected expected = oracle.eval();
  if (!expected.variates || oracle.meta().may_refuse) {
    return;
  }
  const Draws draws{backend, oracle.meta(), expected};
  const std::optional<std::size_t> place = call.schema->index_of("generator");
  if (place && std::holds_alternative<Token>(call.arguments[*place])) {
    check_own_generator(draws, call, *place);
  } else if (backend.info().has(ASSAY_CAN_SEED)) {
    check_default_generator(draws, call);
  } else {
    const Arrays first = draws.of(call);
    draws.require_independent("", first, draws.of(call));
  }
}

}  // namespace assay::conformance
