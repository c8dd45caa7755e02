// Pointwise choices by order: `maximum`, `minimum` and the clamps.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/order.h"
#include "assay/opinfo/patterns/operands.h"

namespace assay::opinfo {
namespace {

using Choice = Number (*)(const Number&, const Number&);

/// Bools are ordered only among tensors.
Meta choice_meta(const Arguments& arguments, std::string_view second) {
  const Binary operands(arguments, second);
  const bool ordered =
      !is_complex(operands.dtype) && (operands.dtype != Dtype::boolean || !operands.y.is_number);
  return ordered ? operands.meta() : Meta::unspecified();
}

OpInfo choice_of_two(std::string_view family, std::string_view second, Choice choice) {
  return {
      .family = family,
      .dtypes = dtypes::ordered,
      .draw = [=](Draw& draw) { draw_operands(draw, second); },
      .meta = [=](const Arguments& arguments) { return choice_meta(arguments, second); },
      .eval = [=](const Arguments& arguments,
                  const Meta& meta) { return apply_binary(arguments, meta, choice, second); },
      .pointwise = true,
  };
}

void draw_clamp(Draw& draw) {
  if (draw.flaw("no bound")) {
    draw.tensor("self", draw.shape());
    return;
  }
  // Two bounds have more to go wrong than one, so they get two levels.
  const std::string_view alone = draw.pick<std::string_view>("bounds", {"", "min", "max", ""});
  if (alone.empty()) {
    draw_three_operands(draw, "min", "max");
  } else {
    draw_operands(draw, alone);
  }
}

/// If the bounds cross, the upper one wins. Below two that are equal, neither gets the gradient.
Number clamped(const Number& x, const Number& low, const Number& high) {
  const Number result = at_most(at_least(x, low), high);
  return x.re < low.re && low.re == high.re ? detached(result) : result;
}

Meta clamp_meta(const Arguments& arguments) {
  require(arguments.has("min") || arguments.has("max"), "neither bound is given");
  if (!arguments.has("min") || !arguments.has("max")) {
    return choice_meta(arguments, arguments.has("min") ? "min" : "max");
  }
  const Ternary operands(arguments, "min", "max");
  return dtypes::real_numbers.contains(operands.dtype) ? operands.meta() : Meta::unspecified();
}

Expected clamp(const Arguments& arguments, const Meta& meta) {
  if (!arguments.has("max")) {
    return apply_binary(arguments, meta, at_least, "min");
  }
  if (!arguments.has("min")) {
    return apply_binary(arguments, meta, at_most, "max");
  }
  return apply_ternary(arguments, meta, clamped, "min", "max");
}

}  // namespace

std::vector<OpInfo> clamp_families() {
  return {
      choice_of_two("maximum", "other", maximum),
      choice_of_two("minimum", "other", minimum),
      choice_of_two("clamp_min", "min", at_least),
      choice_of_two("clamp_max", "max", at_most),
      {.family = "clamp", .draw = draw_clamp, .meta = clamp_meta, .eval = clamp, .pointwise = true},
  };
}

}  // namespace assay::opinfo
