#include "assay/conformance/trace/sizing.h"

#include <algorithm>

#include "assay/conformance/case/cost.h"
#include "assay/conformance/case/properties.h"
#include "assay/conformance/case/variations.h"
#include "assay/conformance/terms/reshaping.h"
#include "assay/conformance/trace/filling.h"
#include "assay/conformance/trace/inputs.h"
#include "assay/opinfo/oracle/dimensions.h"

namespace assay::conformance::trace {
namespace {

using namespace opinfo;

constexpr double most_bytes = 16 * 0x1p30;
constexpr double most_bytes_unscaled = 0x1p30;
constexpr double most_elements = 0x1p27;
constexpr double most_cost = 0x1p36;
constexpr double most_cost_of_one_element = 0x1p21;
/// Orders, ties and distributions are judged over all the elements, so no sample spares the work.
constexpr double most_elements_together = 0x1p23;

/// Cost is estimated only once the elements are few enough. This puts the excess of any other call
/// above that, so that it falls with every step down.
constexpr double above_any_cost = 0x1p20;

/// A call, and how many times as large as is affordable it is.
struct Weighed {
  SizedCall sized;
  double excess = 0;
  std::vector<NamedDimension> dimensions;  ///< None if it is too large to be found valid.
};

void require_allocatable(double bytes) {
  if (bytes > most_bytes) {
    throw Skipped("too large to allocate: its tensors take more than 16 GiB");
  }
}

void require_valid(const Meta& meta) {
  if (meta.validity == Validity::invalid) {
    throw Skipped("as recorded, the call is invalid: " + meta.reason);
  }
  if (!meta.is_valid()) {
    throw Skipped("the specification says nothing of such a call");
  }
}

/// Throws Skipped.
Weighed weigh(const Call& call) {
  double elements = 0;
  double bytes = 0;
  for (const auto& slot : call.tensors()) {
    elements += static_cast<double>(slot.spec->geometry.count());
    bytes += static_cast<double>(slot.spec->geometry.extent() * element_size(slot.spec->dtype));
  }
  require_allocatable(bytes);
  try {
    Weighed weighed{{with_suitable_values(call)}};
    const Rehearsal rehearsal(weighed.sized.call);
    const Meta& meta = rehearsal.meta();
    require_valid(meta);
    weighed.dimensions = named_dimensions(opinfo_of(*call.schema), weighed.sized.call);
    require_allocatable(rehearsal.bytes());
    const double size = std::max(
        rehearsal.elements() / (meta.has_joint_rule ? most_elements_together : most_elements),
        rehearsal.bytes() / most_bytes_unscaled);
    if (size > 1) {
      weighed.excess = size * above_any_cost;
      return weighed;
    }
    weighed.sized.cost = rehearsal.cost();
    // Then even the least sample goes through much of an operand.
    const double gone_through =
        !meta.results.empty() &&
                cost_of_one_element(meta, meta.results.front()) > most_cost_of_one_element
            ? static_cast<double>(largest_count(call))
            : 0;
    weighed.excess =
        std::max(weighed.sized.cost / most_cost, gone_through / most_elements_together);
    return weighed;
  } catch (const TooLarge&) {
    return {{call}, elements * above_any_cost};
  }
}

/// About half, with the same remainder for the vectors and tiles of a kernel.
std::int64_t halved(std::int64_t size) {
  constexpr std::int64_t tile = 64;
  return size >= 2 * tile ? size / 2 / tile * tile + size % tile : size / 2;
}

/// Halves a size that the call asks for, such as a factory's, and keeps the order of its strides.
std::vector<Call> with_smaller_request(const Call& call) {
  const std::optional<std::size_t> place = call.schema->index_of("size");
  const Shape* const sizes = place ? std::get_if<Shape>(&call.arguments[*place]) : nullptr;
  std::vector<Call> calls;
  for (std::size_t axis = 0; sizes != nullptr && axis < sizes->size(); ++axis) {
    if ((*sizes)[axis] < 2) {
      continue;
    }
    Call& smaller = calls.emplace_back(call);
    auto& fewer = std::get<Shape>(smaller.arguments[*place]);
    fewer[axis] = halved(fewer[axis]);
    if (const std::optional<std::size_t> strides_place = call.schema->index_of("stride")) {
      auto& strides = std::get<Shape>(smaller.arguments[*strides_place]);
      if (strides.size() == sizes->size()) {
        strides = Geometry{*sizes, strides}.resized(fewer).strides;
      }
    }
  }
  return calls;
}

/// Leading dimensions come first: a model's batch matters less to a kernel than its widths do.
std::vector<Call> smaller_calls(const Call& call, const std::vector<NamedDimension>& named) {
  std::vector<Dimension> dimensions = dimensions_of(call);
  std::ranges::sort(dimensions, std::greater(),
                    [](Dimension each) { return std::pair(each.from_end, each.size); });
  std::vector<Call> calls;
  for (const Dimension dimension : dimensions) {
    std::ranges::move(resized(call, dimension, halved(dimension.size)), std::back_inserter(calls));
  }
  std::ranges::move(with_smaller_request(call), std::back_inserter(calls));
  // The family's names tie together what equal sizes do not, such as channels and their groups.
  for (const NamedDimension& dimension : named) {
    if (std::optional<Call> smaller = with_size(opinfo_of(*call.schema), call, dimension,
                                                std::max(halved(dimension.size), 1L))) {
      calls.push_back(refit_outs(std::move(*smaller), call));
    }
  }
  return calls;
}

/// A step that saves little is taken only if there is no other, so that a large weight does not
/// cost the whole batch.
std::pair<Call, Weighed> scale_down(const Call& call, const Weighed& weight) {
  const double excess = weight.excess;
  std::optional<std::pair<Call, Weighed>> best;
  for (Call& smaller : smaller_calls(call, weight.dimensions)) {
    try {
      Weighed weighed = weigh(smaller);
      if (weighed.excess < (best ? best->second.excess : excess)) {
        best.emplace(std::move(smaller), std::move(weighed));
      }
    } catch (const Skipped&) {
      continue;
    }
    if (best && best->second.excess <= std::max(0.8 * excess, 1.0)) {
      break;
    }
  }
  if (!best) {
    throw Skipped("too expensive to replay, and no smaller call of its layout is valid");
  }
  return std::move(*best);
}

}  // namespace

SizedCall size_call(const Call& call) {
  Call unfilled = call;
  Weighed weighed = weigh(unfilled);
  const bool scaled = weighed.excess > 1;
  while (weighed.excess > 1) {
    std::tie(unfilled, weighed) = scale_down(unfilled, weighed);
  }
  weighed.sized.treatment = scaled                                ? Treatment::scaled
                            : weighed.sized.cost > expensive_cost ? Treatment::sampled
                                                                  : Treatment::whole;
  return std::move(weighed.sized);
}

}  // namespace assay::conformance::trace
