// Matrix products.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/sum.h"
#include "assay/opinfo/oracle/promotion.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

/// What a family calls its two factors, and their ranks, where those are fixed.
struct Signature {
  std::string_view left;
  std::string_view right;
  std::int64_t left_rank;
  std::int64_t right_rank;
};

Shape joined(Shape front, const Shape& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

Dtype another_than(Dtype dtype) {
  return dtype == Dtype::float64 ? Dtype::float32 : Dtype::float64;
}

/// A shape whose dimension `from_end` is the contracted one, and the longest if the plan wants
/// that.
Shape draw_extents(Draw& draw, std::int64_t min_rank, std::int64_t max_rank,
                   std::int64_t from_end) {
  Shape extents = draw.shape(min_rank, max_rank);
  const Plan& plan = draw.plan();
  if (plan.along_length || !plan.lengths.empty() || plan.cover == Cover::singles) {
    std::iter_swap(std::ranges::max_element(extents), extents.end() - from_end);
  }
  return extents;
}

void draw_factors(Draw& draw, const Signature& signature, Shape left, const Shape& right) {
  Dtype second = draw.dtype();
  if (draw.flaw("inner sizes differ")) {
    left.back() += left.back() > 1 && draw.random().coin() ? -1 : 1;
  } else if (draw.flaw("dtypes differ")) {
    second = another_than(second);
  }
  draw.tensor(signature.left, left, draw.dtype());
  draw.tensor(signature.right, right, second);
  // BLAS has a kernel for each way to transpose the factors, and backward meets them all.
  const std::size_t transposed = draw.idiom("transposed factors", 3);
  if (transposed % 2 == 1 && right.size() > 1) {
    draw.transpose_at(signature.right, -2);
  }
  if (transposed >= 2 && left.size() > 1) {
    draw.transpose_at(signature.left, -2);
  }
}

/// The `self` that is added to a product of these sizes, and the coefficients of both.
void draw_addend(Draw& draw, const Shape& sizes, Dtype dtype) {
  const bool in_place = draw.schema().form == Form::inplace;
  Shape own = !in_place || draw.flaw("self would grow") ? draw.broadcastable("self", sizes) : sizes;
  if (draw.flaw("self does not broadcast")) {
    own = draw.random().coin() ? joined({1}, sizes) : Shape{sizes.back() + 2};
  }
  draw.tensor("self", own, draw.flaw("self differs in dtype") ? another_than(dtype) : dtype);
  draw.coefficient("beta", draw.dtype());
  draw.coefficient("alpha", draw.dtype());
}

void draw_product(Draw& draw, const Signature& signature) {
  // The batch, rows, depth and columns, as far as the ranks have them.
  const bool has_columns = signature.right_rank > 1;
  const std::int64_t rank = signature.left_rank + (has_columns ? 1 : 0);
  Shape extents = draw_extents(draw, rank, rank, has_columns ? 2 : 1);
  Shape left(extents.begin(), extents.begin() + signature.left_rank);
  Shape right(extents.end() - (has_columns ? 2 : 1), extents.end());
  if (signature.right_rank == 3) {
    right = joined({draw.flaw("batches differ") ? 1 : extents[0]}, right);
  }
  if (draw.flaw("wrong rank")) {
    (draw.random().coin() ? left : right).push_back(1);
  }
  draw_factors(draw, signature, left, right);
  Dtype result = draw.dtype();
  if (draw.takes("out_dtype")) {
    result = is_half(result) && draw.maybe("float32 result") ? Dtype::float32 : result;
    draw.set("out_dtype", draw.flaw("out_dtype is neither") ? Dtype::int64 : result);
  }
  if (draw.takes("beta")) {
    extents.erase(extents.end() - 2);
    const bool wide = result != draw.dtype() && draw.maybe("float32 self");
    draw_addend(draw, extents, wide ? result : draw.dtype());
  }
}

void draw_matmul(Draw& draw) {
  enum Vectors : std::uint8_t { neither, first, second, both };
  const Shape extents = draw_extents(draw, 3, 10, 2);
  Shape batch(extents.begin(), extents.end() - 3);
  if (batch.size() > 2 && draw.maybe("batch of one in front")) {
    batch = joined({1}, batch);
  }
  const auto [left_batch, right_batch] = draw.broadcast_pair(batch);
  const auto last = extents.end() - 1;
  Shape left = joined(left_batch, {last[-2], last[-1]});
  Shape right = joined(right_batch, {last[-1], last[0]});
  const std::size_t vectors = draw.choose("vectors", 4);
  left = vectors == first || vectors == both ? Shape{last[-1]} : left;
  right = vectors == second || vectors == both ? Shape{last[-1]} : right;
  draw_factors(draw, {"self", "other"}, left, draw.flaw("no dimensions") ? Shape{} : right);
}

void draw_linear(Draw& draw) {
  Shape input = draw_extents(draw, 2, 10, 2);
  Shape features = {input.back()};
  input.pop_back();
  if (input.size() > 4 && draw.maybe("batch of one in front")) {
    input = joined({1}, input);
  }
  if (draw.maybe("weight is a vector")) {
    features.clear();
  }
  const Shape weight = joined(features, {input.back()});
  draw_factors(draw, {"input", "weight"}, input,
               draw.flaw("weight is no matrix") ? joined({1, 1}, weight) : weight);
  if (!features.empty() && draw.flaw("bias is too long")) {
    draw.tensor("bias", {features[0] + 2}, draw.dtype());
  } else if (const std::size_t bias = draw.choose("bias", 3); bias > 0) {
    draw.tensor("bias", bias == 1 ? features : Shape{}, draw.dtype());
  }
}

/// The sizes of a product, by the rules of matmul: a vector is a row on the left and a column on
/// the right, and the dimensions before the last two broadcast.
struct Extents {
  Extents(const Shape& left, const Shape& right) {
    require(!left.empty() && !right.empty(), "a factor has no dimensions");
    depth = left.back();
    require(right.end()[right.size() > 1 ? -2 : -1] == depth, "the inner sizes differ");
    sizes = batch = broadcast(batch_of(left), batch_of(right));
    if (left.size() > 1) {
      rows = left.end()[-2];
      sizes.push_back(rows);
    }
    if (right.size() > 1) {
      columns = right.back();
      sizes.push_back(columns);
    }
  }

  static Shape batch_of(const Shape& factor) {
    return {factor.begin(), factor.end() - std::min(std::ssize(factor), 2L)};
  }

  Shape batch;
  std::int64_t rows = 1;
  std::int64_t depth;
  std::int64_t columns = 1;
  Shape sizes;  ///< Of the product.
};

/// `right_sizes` are those of the right factor as it is multiplied.
Meta product_meta(const Array& left, const Array& right, const Shape& right_sizes) {
  const Extents extents(left.sizes, right_sizes);
  specified_if(left.dtype == right.dtype || (left.count() > 0 && right.count() > 0));
  require(left.dtype == right.dtype, "the factors differ in dtype");
  return {Result{left.dtype, extents.sizes}, {.terms = extents.depth, .kept = 2 * extents.depth}};
}

/// The array of `element(row, column, index)`, for the factors that meet in each element.
template <class Element>
Array contract(Dtype dtype, const Array& left, const Array& right, std::int64_t further_period,
               const Element& element) {
  const auto [batch, rows, depth, columns, sizes] = Extents(left.sizes, right.sizes);
  const Array lefts = expand(left, joined(batch, {rows, depth}));
  const Array rights = expand(right.rank() > 1 ? right : right.reshaped({depth, 1}),
                              joined(batch, {depth, columns}));
  auto reader = [=, row_of = factors_along(lefts, -1), column_of = factors_along(rights, -2)](
                    Run run, std::span<Number> block) {
    for (std::size_t k = 0; k < block.size(); ++k) {
      const std::int64_t row = run[k] / columns;
      block[k] = element(row_of(row), column_of(row / rows * columns + run[k] % columns), run[k]);
    }
  };
  const std::int64_t matrices =
      count_of(batch) > 1 ? period_by_parts(rights, depth * columns, rows * columns) : 1;
  const std::int64_t period = common_period(period_by_parts(lefts, depth, columns), matrices);
  return {dtype, sizes, std::move(reader), common_period(period, further_period)};
}

Array multiply(Dtype dtype, const Array& left, const Array& right) {
  return contract(dtype, left, right, 1,
                  [dtype](const Factors& row, const Factors& column, std::int64_t) {
                    Sum sum(dtype);
                    sum.add_products(row, column);
                    return sum.total();
                  });
}

/// BLAS may multiply either factor by alpha first. What that can add to the radius of a term:
/// infinite if it can overflow, or turn what multiplies an infinity into zero.
double reach_of_early_scaling(const Number& x, const Number& y, double scale,
                              const NumberFormat& range) {
  const auto [small, large] = std::minmax<Wide>({x.magnitude(), y.magnitude()});
  if (!x.is_finite() || !y.is_finite()) {
    return scale * small >= range.min_normal ? 0 : HUGE_VAL;
  }
  if (!(scale * large < range.max / 4)) {
    return HUGE_VAL;
  }
  const Wide least = scale * small * std::min<Wide>(large, 1);
  return least > 0 && least < range.min_normal
             ? static_cast<double>(range.least_subnormal() * (large + 1))
             : 0;
}

/// The same for all the terms of one element.
double reach_of_early_scaling(const Factors& row, const Factors& column, double scale,
                              const NumberFormat& range) {
  const double least = std::min({row.least(), column.least(), 1.0});
  if (row.is_plain() && column.is_plain() &&
      scale * std::max(row.greatest(), column.greatest()) < range.max / 4 &&
      (scale == 0 || scale * least * least >= range.min_normal)) {
    return 0;
  }
  double reach = 0;
  for (std::size_t k = 0; k < row.size(); ++k) {
    reach += reach_of_early_scaling(row[k], column[k], scale, range);
  }
  return reach;
}

/// beta x addend + alpha x product. Where beta is 0 the addend is not read, so its NaNs are lost.
Array add_to_product(const Array& left, const Array& right, const Array& addend, const Number& beta,
                     const Number& alpha) {
  const Dtype dtype = alpha.dtype;
  const Array addends = expand(cast(addend, dtype), Extents(left.sizes, right.sizes).sizes);
  const bool scaled = !is_exact(dtype) && (alpha.re != 1 || alpha.im != 0);
  return contract(dtype, left, right, addends.period(),
                  [=](const Factors& row, const Factors& column, std::int64_t i) {
                    Sum sum(dtype);
                    sum.add_products(row, column);
                    sum.scale(alpha);
                    if (!beta.is_zero()) {
                      sum.add(beta * addends[i]);
                    }
                    Number result = open_if(!alpha.is_finite(), sum.total());
                    result.radius += scaled
                                         ? reach_of_early_scaling(row, column, alpha.magnitude(),
                                                                  format_of(compute_dtype(dtype)))
                                         : 0;
                    return result;
                  });
}

/// Checks `self`, `beta` and `alpha`. `given` is the dtype of the factors.
void check_addend(const Arguments& arguments, Dtype given, Meta& meta) {
  const Dtype dtype = meta.dtype();
  const Operand& self = arguments.tensor("self");
  const bool matches = self.dtype == given || self.dtype == dtype;
  specified_if(matches || !arguments.has("out_dtype"));
  require(matches, "self differs from the factors in dtype");
  for (const std::string_view name : {"beta", "alpha"}) {
    const Operand& number = arguments.operand(name);
    const bool converts = is_complex(dtype) || number[0].im == 0;
    // PyTorch converts a coefficient only once there is something to multiply.
    specified_if(converts || (meta.work.terms > 0 && count_of(meta.sizes()) > 0));
    require(converts, "a real product has a complex coefficient");
    specified_if(number.dtype != Dtype::boolean && can_cast(number.dtype, dtype));
    meta.may_refuse |= !fits(number, dtype);
  }
  require_broadcast_to(self.sizes, meta.sizes());
}

Meta fixed_rank_meta(const Arguments& arguments, const Signature& signature) {
  const Operand& left = arguments.tensor(signature.left);
  const Operand& right = arguments.tensor(signature.right);
  const Dtype dtype = arguments.get<Dtype>("out_dtype").value_or(left.dtype);
  if (arguments.has("out_dtype") ? is_exact(left.dtype) : left.dtype == Dtype::boolean) {
    return Meta::unspecified();
  }
  require(left.rank() == signature.left_rank && right.rank() == signature.right_rank,
          "a factor has the wrong number of dimensions");
  require(left.rank() < 3 || left.sizes[0] == right.sizes[0], "the batches differ");
  Meta meta = product_meta(left, right, right.sizes);
  require(dtype == left.dtype || dtype == compute_dtype(left.dtype),
          "out_dtype is neither the factors' nor float32 for half factors");
  meta.results[0].dtype = dtype;
  meta.results[0].strides = contiguous_strides(meta.sizes());
  if (arguments.has("beta")) {
    check_addend(arguments, left.dtype, meta);
  }
  return meta;
}

Expected fixed_rank_product(const Arguments& arguments, const Signature& signature, Dtype dtype) {
  const Operand& left = arguments.tensor(signature.left);
  const Operand& right = arguments.tensor(signature.right);
  if (!arguments.has("beta")) {
    return multiply(dtype, left, right);
  }
  return add_to_product(left, right, arguments.tensor("self"),
                        cast(arguments.number("beta"), dtype),
                        cast(arguments.number("alpha"), dtype));
}

Meta matmul_meta(const Arguments& arguments) {
  const Operand& other = arguments.tensor("other");
  return product_meta(arguments.tensor("self"), other, other.sizes);
}

Expected matmul(const Arguments& arguments, const Meta& meta) {
  return multiply(meta.dtype(), arguments.tensor("self"), arguments.tensor("other"));
}

Meta linear_meta(const Arguments& arguments) {
  const Operand& weight = arguments.tensor("weight");
  require(weight.rank() <= 2, "the weight has more than two dimensions");
  Meta meta =
      product_meta(arguments.tensor("input"), weight, {weight.sizes.rbegin(), weight.sizes.rend()});
  if (arguments.has("bias")) {
    // Which other biases PyTorch takes depends on the layout of the input.
    const Operand& bias = arguments.tensor("bias");
    specified_if(bias.dtype == meta.dtype() && bias.rank() < weight.rank());
    require_broadcast_to(bias.sizes, meta.sizes());
  }
  return meta;
}

Expected linear(const Arguments& arguments, const Meta& meta) {
  const Operand& input = arguments.tensor("input");
  const Operand& weight = arguments.tensor("weight");
  const Array transposed =
      weight.rank() == 1 ? Array(weight)
                         : select(weight, Geometry::contiguous(weight.sizes).permuted({1, 0}));
  const Number one = exactly(meta.dtype(), 1);
  return arguments.has("bias")
             ? add_to_product(input, transposed, arguments.tensor("bias"), one, one)
             : multiply(meta.dtype(), input, transposed);
}

void describe_products(Sites& sites) {
  sites.tile(Tiling::batch, "B");
  sites.models.sizes = {"B=1 M=1 K=4096 N=64",  "B=1 M=16 K=768 N=128", "B=1 M=8 K=96 N=768",
                        "B=4 M=128 K=64 N=128", "B=2 M=96 K=160 N=80",  "B=1 M=256 K=256 N=1"};
}

void product_dimensions(Sites& sites, std::string_view left, std::string_view right) {
  describe_products(sites);
  sites.name({left}, "B M K");
  sites.name({right}, sites.arguments().tensor(right).rank() == 1 ? "K" : "B K N");
  if (left != "self") {
    sites.name({"self"}, "B M N");
  }
}

void matmul_dimensions(Sites& sites) { product_dimensions(sites, "self", "other"); }

void linear_dimensions(Sites& sites) {
  describe_products(sites);
  sites.name({"input"}, "B M K");
  sites.name({"weight"}, "N K");
  sites.name({"bias"}, sites.arguments().tensor("weight").rank() == 1 ? "B M" : "B M N");
}

OpInfo entry(std::string_view family, std::function<void(Draw&)> draw, MetaFunction meta,
             EvalFunction eval, std::function<void(Sites&)> dimensions) {
  return {
      .family = family,
      .dtypes = dtypes::numbers,
      .draw = std::move(draw),
      .meta = std::move(meta),
      .eval = std::move(eval),
      .dimensions = std::move(dimensions),
      .effort = 5,
      .accumulates = true,
      .matrix_product = true,
      .bilinear = true,
      .without_gradient = {"mm.dtype", "bmm.dtype", "addmm.dtype", "baddbmm.dtype"},
  };
}

OpInfo entry(std::string_view family, Signature signature) {
  return entry(
      family, [signature](Draw& draw) { draw_product(draw, signature); },
      [signature](const Arguments& arguments) { return fixed_rank_meta(arguments, signature); },
      [signature](const Arguments& arguments, const Meta& meta) {
        return fixed_rank_product(arguments, signature, meta.dtype());
      },
      [signature](Sites& sites) { product_dimensions(sites, signature.left, signature.right); });
}

}  // namespace

std::vector<OpInfo> matmul_families() {
  return {
      entry("dot", {"self", "tensor", 1, 1}),
      entry("mv", {"self", "vec", 2, 1}),
      entry("mm", {"self", "mat2", 2, 2}),
      entry("bmm", {"self", "mat2", 3, 3}),
      entry("addmm", {"mat1", "mat2", 2, 2}),
      entry("baddbmm", {"batch1", "batch2", 3, 3}),
      entry("matmul", draw_matmul, matmul_meta, matmul, matmul_dimensions),
      entry("linear", draw_linear, linear_meta, linear, linear_dimensions),
  };
}

}  // namespace assay::opinfo
