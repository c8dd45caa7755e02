// Pointwise operators of one operand.
#include "assay/opinfo/families/unary.h"

#include <algorithm>
#include <numbers>

#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/pointwise.h"

namespace assay::opinfo {
namespace {

/// The dtypes that a function takes, and whether it computes integers in float32.
struct Takes {
  DtypeSet dtypes;
  bool makes_inexact = false;
};

constexpr Takes any{dtypes::all};
constexpr Takes to_inexact{dtypes::all, true};
constexpr Takes not_complex{dtypes::ordered};
constexpr Takes to_floating{dtypes::ordered, true};
constexpr Takes real_number{dtypes::real_numbers};
constexpr Takes only_floating{dtypes::floating};
constexpr Takes only_exact{dtypes::exact};

Number reciprocal(const Number& x) { return exactly(x.dtype, 1) / x; }

/// The gradient is 1, at whole numbers too.
Number frac(const Number& x) { return with_any_zero_sign(x - trunc(x)); }

Number bitwise_not(const Number& x) {
  return exactly(x.dtype,
                 x.dtype == Dtype::boolean ? 1 - x.integer() : wrap_to(x.dtype, ~x.integer()));
}

Number truth(bool value) { return exactly(Dtype::boolean, value); }

Number is_nan(const Number& x) { return truth(x.is_nan()); }
Number is_infinite(const Number& x) { return truth(std::isinf(x.re) || std::isinf(x.im)); }
Number logical_not(const Number& x) { return equal(x, exactly(x.dtype, 0)); }

Number sign_bit(const Number& x) {
  const Number result = truth(std::signbit(x.re));
  return x.signless ? left_open(result) : result;
}

enum class Kind : std::uint8_t {
  smooth,
  stepwise,
  predicate,
};

struct Function {
  std::string_view family;
  Takes takes;
  Number (*formula)(const Number&);
  Kind kind = Kind::smooth;
  Domain domain;
};

std::vector<Function> make_functions() {
  using enum Kind;
  using std::numbers::pi;
  const Domain positive{.smooth = {{0.1, 4}}, .landmarks = {1}};
  const Domain unit{.smooth = {{-0.8, 0.8}}, .landmarks = {-1, -0.5, 0.5, 1}};
  const std::vector turns = {-pi, -pi / 2, pi / 4, pi / 2, pi, 3 * pi / 2, 1000 * pi};
  // The onset of overflow in float16, float32 and float64.
  const Domain growing{.landmarks = {11.78, -89.41, 89.41, 710.47}};
  // Implementations round by adding 0.5 or a large power of two, or through an integer.
  const Domain whole{.landmarks = {-1, -0.5, 0.5, 1, 0x1p23, -0x1p31, 0x1p52, 0x1p63}};
  const Domain between_poles{.smooth = {{0.1, 4}, {-0.75, -0.25}, {-2.75, -2.25}},
                             .landmarks = {-3, -2.457, -1, 1, 2, 13}};
  return {
      {"acos", to_floating, acos, smooth, unit},
      {"acosh", to_floating, acosh, smooth, {.smooth = {{1.25, 4}}, .landmarks = {1}}},
      {"asin", to_floating, asin, smooth, unit},
      {"asinh", to_floating, asinh},
      {"atan", to_floating, atan},
      {"atanh", to_floating, atanh, smooth, unit},
      {"bitwise_not", only_exact, bitwise_not},
      {"ceil", real_number, ceil, stepwise, whole},
      {"cos", to_floating, cos, smooth, {.landmarks = turns}},
      {"cosh", to_floating, cosh, smooth, growing},
      {"erf", to_floating, erf},
      {"erfc", to_floating, erfc, smooth, {.landmarks = {4, 9, 26}}},
      {"exp", to_inexact, exp},
      {"exp2", to_floating, exp2, smooth, {.landmarks = {-1022, -149, -126, 16, 127, 1023}}},
      {"expm1", to_floating, expm1},
      {"floor", real_number, floor, stepwise, whole},
      {"frac", only_floating, frac, smooth, whole},
      {"isinf", any, is_infinite, predicate},
      {"isnan", any, is_nan, predicate},
      {"lgamma", to_floating, lgamma, smooth, between_poles},
      {"log", to_floating, log, smooth, positive},
      {"log10", to_floating, log10, smooth, positive},
      {"log1p", to_floating, log1p, smooth, {.smooth = {{-0.75, 4}}, .landmarks = {-1}}},
      {"log2", to_floating, log2, smooth, positive},
      {"logical_not", any, logical_not, predicate},
      {"reciprocal", to_inexact, reciprocal},
      {"round", real_number, round, stepwise, whole},
      {"rsqrt", to_floating, rsqrt, smooth, positive},
      {"sigmoid", to_floating, sigmoid},
      {"sign", not_complex, sign, stepwise},
      {"signbit", not_complex, sign_bit, predicate},
      {"sin", to_floating, sin, smooth, {.landmarks = turns}},
      {"sinh", to_floating, sinh, smooth, growing},
      {"sqrt", to_floating, sqrt, smooth, positive},
      {"tan", to_floating, tan, smooth, {.smooth = {{-1.3, 1.3}, {1.85, 4}}, .landmarks = turns}},
      {"tanh", to_floating, tanh},
      {"trunc", real_number, trunc, stepwise, whole},
  };
}

const std::vector<Function>& functions() {
  static const std::vector<Function> table = make_functions();
  return table;
}

Meta function_meta(const Function& function, const Operand& self) {
  const Dtype dtype = function.takes.makes_inexact ? inexact_dtype(self.dtype) : self.dtype;
  Meta meta =
      pointwise_meta({&self}, dtype, function.kind == Kind::predicate ? Dtype::boolean : dtype);
  meta.stepwise = function.kind != Kind::smooth;
  return meta;
}

Array apply(const Arguments& arguments, const Meta& meta, UnaryFormula formula) {
  return map(meta.dtype(), promoted(arguments, "self", meta), std::move(formula));
}

void draw_self(Draw& draw) { draw.tensor("self", draw.shape()); }

Meta absolute_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  if (is_complex(self.dtype) && arguments.schema().form == Form::inplace) {
    return Meta::invalid("the magnitude of a complex tensor cannot replace it");
  }
  return pointwise_meta({&self}, self.dtype, format_of(self.dtype).part);
}

Expected absolute(const Arguments& arguments, const Meta& meta) {
  return apply(arguments, meta, [](const Number& x) { return abs(x); });
}

Meta negative_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  return self.dtype == Dtype::boolean ? Meta::invalid("the operator does not take bool")
                                      : pointwise_meta({&self}, self.dtype);
}

Expected negative(const Arguments& arguments, const Meta& meta) {
  return apply(arguments, meta, std::negate());
}

void draw_decimals(Draw& draw) {
  const bool extreme = draw.plan().hard_scalars && draw.maybe("extreme decimals");
  draw.set_int("decimals", extreme ? draw.random().among(Shape{7, 12, 30, 400, -9, -400})
                                   : draw.pick<std::int64_t>("decimals", {1, 0, 3, -1, -2}));
}

UnaryFormula round_to_decimals(std::int64_t decimals, Dtype dtype) {
  const Number scale = constant(dtype, std::pow(Wide{10}, std::abs(static_cast<Wide>(decimals))));
  return [=](const Number& x) {
    if (decimals == 0) {
      return round(x);
    }
    return decimals > 0 ? round(x * scale) / scale : round(x / scale) * scale;
  };
}

OpInfo info_of(const Function& function) {
  const auto draw_call = [&function](Draw& draw) {
    draw_self(draw);
    steer(draw, "self", function.domain);
    if (draw.takes("decimals")) {
      draw_decimals(draw);
    }
  };
  const auto meta = [&function](const Arguments& arguments) {
    const Operand& self = arguments.tensor("self");
    return arguments.has("decimals") && !is_floating(self.dtype) ? Meta::unspecified()
                                                                 : function_meta(function, self);
  };
  const auto eval = [&function](const Arguments& arguments, const Meta& known) {
    return apply(arguments, known,
                 arguments.has("decimals")
                     ? round_to_decimals(arguments.integer("decimals"), known.dtype())
                     : function.formula);
  };
  return {.family = function.family,
          .dtypes = function.takes.dtypes,
          .draw = draw_call,
          .meta = meta,
          .eval = eval,
          .pointwise = true};
}

void draw_nan_to_num(Draw& draw) {
  draw_self(draw);
  Wide ordinary = 2.5;
  for (const std::string_view name : {"nan", "posinf", "neginf"}) {
    // Each replacement differs from the others, and may itself be a value that gets replaced.
    ordinary *= -1.7;
    const std::size_t level = draw.choose(name, draw.plan().hard_scalars ? 3 : 2);
    const double hard = draw.random().among(std::vector<double>{0, NAN, HUGE_VAL, -HUGE_VAL, 1e5});
    if (level > 0) {
      draw.set(name, Scalar(level == 1 ? static_cast<double>(ordinary) : hard));
    }
  }
}

Meta nan_to_num_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Dtype dtype = self.dtype;
  // In place, integers need no write, so a backend need not notice that it could make none.
  specified_if(is_floating(dtype) || arguments.schema().form != Form::inplace ||
               !self.geometry.may_overlap_itself());
  return pointwise_meta({&self}, dtype);
}

Expected nan_to_num(const Arguments& arguments, const Meta& meta) {
  const Dtype dtype = meta.dtype();
  const auto replacement = [&](std::string_view name, double otherwise) {
    const std::optional<Scalar> given = arguments.get<Scalar>(name);
    return given ? cast(to_number(*given), dtype) : exactly(dtype, otherwise);
  };
  const Number nan = replacement("nan", 0);
  const Number above = replacement("posinf", format_of(dtype).max);
  const Number below = replacement("neginf", format_of(dtype).lowest);
  return apply(arguments, meta, [=](const Number& x) {
    if (std::isinf(x.re)) {
      return x.re > 0 ? above : below;
    }
    return x.is_nan() ? nan : x;
  });
}

}  // namespace

const Domain& domain_of_unary(std::string_view family) {
  static const Domain everywhere;
  const auto found = std::ranges::find(functions(), family, &Function::family);
  return found == functions().end() ? everywhere : found->domain;
}

std::vector<OpInfo> unary_families() {
  std::vector<OpInfo> families = {
      {.family = "abs",
       .dtypes = dtypes::numbers,
       .draw = draw_self,
       .meta = absolute_meta,
       .eval = absolute,
       .pointwise = true},
      {.family = "neg",
       .draw = draw_self,
       .meta = negative_meta,
       .eval = negative,
       .pointwise = true},
      {.family = "nan_to_num",
       .dtypes = dtypes::ordered,
       .draw = draw_nan_to_num,
       .meta = nan_to_num_meta,
       .eval = nan_to_num,
       .pointwise = true},
  };
  std::ranges::transform(functions(), std::back_inserter(families), info_of);
  return families;
}

}  // namespace assay::opinfo
