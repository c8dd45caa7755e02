// The `_foreach_` families. Each names the overload whose oracle its members are held to.
#include "assay/opinfo/families/foreach.h"

#include <array>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/families/unary.h"
#include "assay/opinfo/patterns/lists.h"
#include "assay/opinfo/patterns/options.h"

namespace assay::opinfo {
namespace {

using Overloads = std::vector<std::string_view>;

/// "_foreach_exp" gives "exp".
std::string_view unary_of(std::string_view family) { return family.substr(family.rfind('_') + 1); }

void draw_unary(Draw& draw) {
  draw_lists(draw);
  steer(draw, "self", domain_of_unary(unary_of(draw.schema().family)));
}

void draw_with_coefficients(Draw& draw) {
  draw_lists(draw);
  draw.coefficient("alpha", draw.dtype());
  draw.coefficient("value", draw.dtype());
}

void draw_quotients(Draw& draw) {
  draw_with_coefficients(draw);
  if (draw.plan().gradients) {
    for (const std::string_view divisors : {"other", "tensor2"}) {
      revise_members(draw, divisors, [](TensorSpec& member, auto) { member.fill.nonzero = true; });
    }
  }
}

/// Under promotion, the lists would hardly ever agree in dtype as they must.
void draw_lerp(Draw& draw) {
  draw_lists(draw);
  const auto& starts = std::get<std::vector<TensorSpec>>(draw.argument("self"));
  if (starts.empty() || draw.flaw("lists differ in dtype")) {
    return;
  }
  for (const std::string_view name : {"tensors1", "weights"}) {
    revise_members(draw, name, [&](TensorSpec& member, std::size_t i) {
      member.dtype = starts[i % starts.size()].dtype;
    });
  }
}

void draw_copy(Draw& draw) {
  draw_lists(draw);
  draw.flag("non_blocking");
}

void draw_clone(Draw& draw) {
  draw_lists(draw);
  const auto& members = std::get<std::vector<TensorSpec>>(draw.argument("self"));
  draw_memory_format(draw, members.empty() ? 0 : members.back().geometry.rank());
}

void draw_norm(Draw& draw) {
  draw_lists(draw);
  draw.set("ord", draw.pick<Scalar>("ord", {2L, 1L, HUGE_VAL, 2.0, 0L, -HUGE_VAL, 3L, 0.5, -1L}));
  draw.optional_dtype("dtype");
}

/// A family, and the overload that it applies to each member.
struct Applied {
  std::string_view family;
  std::string_view overload;
  void (*draw)(Draw&) = draw_with_coefficients;
  Overloads without_gradient;
};

OpInfo family_of(Applied applied, std::span<const OpInfo> others) {
  const OpInfo& info =
      *std::ranges::find(others, find_schema(applied.overload)->family, &OpInfo::family);
  const auto each = std::make_shared<EachMember>(applied.overload, info);
  return {
      .family = applied.family,
      .dtypes = info.dtypes,
      .draw = applied.draw,
      .meta = [each](const Arguments& arguments) { return each->meta(arguments); },
      .eval = [each](const Arguments& arguments, const Meta&) { return each->eval(arguments); },
      .pointwise = info.pointwise,
      .accumulates = info.accumulates,
      .maps_lists = true,
      .without_gradient = std::move(applied.without_gradient),
  };
}

constexpr auto of_one_operand = std::to_array<std::string_view>({
    "_foreach_abs",   "_foreach_acos",   "_foreach_asin",    "_foreach_atan",
    "_foreach_ceil",  "_foreach_cos",    "_foreach_cosh",    "_foreach_erf",
    "_foreach_erfc",  "_foreach_exp",    "_foreach_expm1",   "_foreach_floor",
    "_foreach_frac",  "_foreach_lgamma", "_foreach_log",     "_foreach_log10",
    "_foreach_log1p", "_foreach_log2",   "_foreach_neg",     "_foreach_reciprocal",
    "_foreach_round", "_foreach_rsqrt",  "_foreach_sigmoid", "_foreach_sign",
    "_foreach_sin",   "_foreach_sinh",   "_foreach_sqrt",    "_foreach_tan",
    "_foreach_tanh",  "_foreach_trunc",
});

}  // namespace

std::vector<OpInfo> foreach_families(std::span<const OpInfo> others) {
  std::vector<Applied> table = {
      {"_foreach_add", "add.Tensor"},
      {"_foreach_sub", "sub.Tensor"},
      {"_foreach_mul", "mul.Tensor"},
      {"_foreach_div", "div.Tensor", draw_quotients},
      {"_foreach_pow", "pow.Tensor_Tensor"},
      {"_foreach_clamp_max", "clamp_max.Tensor"},
      {"_foreach_clamp_min", "clamp_min.Tensor"},
      {"_foreach_maximum",
       "maximum",
       draw_lists,
       {"_foreach_maximum_.Scalar", "_foreach_maximum_.ScalarList"}},
      {"_foreach_minimum",
       "minimum",
       draw_lists,
       {"_foreach_minimum_.Scalar", "_foreach_minimum_.ScalarList"}},
      {"_foreach_addcmul",
       "addcmul",
       draw_with_coefficients,
       {"_foreach_addcmul.Tensor", "_foreach_addcmul_.Tensor"}},
      {"_foreach_addcdiv",
       "addcdiv",
       draw_quotients,
       {"_foreach_addcdiv.Tensor", "_foreach_addcdiv_.Tensor"}},
      {"_foreach_lerp", "lerp.Tensor", draw_lerp},
      {"_foreach_copy", "copy", draw_copy, {"_foreach_copy", "_foreach_copy_"}},
      {"_foreach_zero", "zero", draw_lists, {"_foreach_zero"}},
      {"_foreach_clone", "clone", draw_clone},
      {"_foreach_max", "max", draw_lists},
      {"_foreach_norm", "linalg_vector_norm", draw_norm},
  };
  table.reserve(table.size() + of_one_operand.size());
  for (const std::string_view family : of_one_operand) {
    table.push_back({family, unary_of(family), draw_unary});
  }
  std::vector<OpInfo> families(table.size());
  std::ranges::transform(table, families.begin(),
                         [&](const Applied& each) { return family_of(each, others); });
  return families;
}

}  // namespace assay::opinfo
