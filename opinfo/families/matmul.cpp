// Matrix products.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/sum.h"

namespace assay::opinfo {
namespace {

void draw_mm(Draw& draw) {
  const Shape extents = draw.shape(3, 3);
  Shape left = {extents[0], extents[1]};
  Shape right = {extents[1], extents[2]};
  Dtype second = draw.dtype();
  if (draw.flaw("inner sizes differ")) {
    (draw.random().coin() ? left[1] : right[0]) += 1;
  } else if (draw.flaw("not a matrix")) {
    (draw.random().coin() ? left : right).push_back(1);
  } else if (draw.flaw("dtypes differ")) {
    second = second == Dtype::float64 ? Dtype::float32 : Dtype::float64;
  }
  draw.tensor("self", left, draw.dtype());
  draw.tensor("mat2", right, second);
  if (draw.takes("out_dtype")) {
    const bool widen = is_half(draw.dtype()) && draw.maybe("float32 result");
    draw.set("out_dtype", draw.flaw("out_dtype is neither") ? Dtype::int64
                          : widen                           ? Dtype::float32
                                                            : draw.dtype());
  }
}

Expected mm(const Arguments& arguments) {
  const Operand a = arguments.tensor("self");
  const Operand b = arguments.tensor("mat2");
  const Dtype dtype = arguments.get<Dtype>("out_dtype").value_or(a.dtype);
  specified_if(arguments.has("out_dtype") ? !is_exact(a.dtype) : a.dtype != Dtype::boolean);
  require(a.rank() == 2 && b.rank() == 2, "an operand is not a matrix");
  require(a.sizes[1] == b.sizes[0], "the inner sizes differ");
  specified_if(a.dtype == b.dtype || (a.count() > 0 && b.count() > 0));
  require(a.dtype == b.dtype, "the operands differ in dtype");
  require(dtype == a.dtype || dtype == compute_dtype(a.dtype),
          "out_dtype is neither the operands' nor float32 for half operands");
  const std::int64_t inner = a.sizes[1];
  const std::int64_t columns = b.sizes[1];
  Result result =
      Array{dtype, {a.sizes[0], columns}, [=, x = a.at, y = b.at](std::int64_t i) {
              Sum sum(dtype);
              for (std::int64_t k = 0; k < inner; ++k) {
                sum.add_product(x(i / columns * inner + k), y(k * columns + i % columns));
              }
              return sum.total();
            }};
  result.strides = contiguous_strides(result.sizes);
  return result;
}

}  // namespace

std::vector<OpInfo> matmul_families() {
  return {{
      .family = "mm",
      .draw = draw_mm,
      .oracle = mm,
      .accumulates = true,
      .matrix_product = true,
      .without_gradient = {"mm.dtype"},
  }};
}

}  // namespace assay::opinfo
