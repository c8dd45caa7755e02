// Sums and products: over some or all dimensions, and running along one.
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/product.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

/// A gradient is itself a product of all the other factors, and its bound does not grow with them.
constexpr std::int64_t most_differentiated_factors = 9;

void draw_sum(Draw& draw) { draw_reduction(draw); }

/// A long product of ordinary values overflows, or wraps to zero, and then shows nothing.
void keep_product_in_range(Draw& draw, TensorSpec self) {
  const bool will_grow = draw.plan().growth != Growth::none;
  const std::int64_t count = will_grow ? INT64_MAX : self.geometry.count();
  if (!will_grow && (count < 16 || !draw.maybe("factors near one"))) {
    return;
  }
  self.fill = {Values::listed};
  for (std::int64_t k = 0; k < 13; ++k) {
    const std::int64_t sign = draw.random().coin() ? 1 : -1;
    // Steps of 2^-7, which bfloat16 holds. The longest products take one up and one down in 13.
    const std::int64_t steps = count < 1200 ? draw.random().between(-8, 8) : k < 2 ? 2 * k - 1 : 0;
    self.fill.numbers.push_back(is_exact(self.dtype) ? Scalar(sign * (2 * k + 1))
                                                     : Scalar(sign * (1 + steps * 0x1p-7)));
  }
  draw.set("self", self);
}

void draw_prod(Draw& draw) {
  keep_product_in_range(draw, draw_reduction(draw, most_differentiated_factors));
}

void draw_cumsum(Draw& draw) { draw_reduction(draw, 35); }

/// Integers widen, unless the result goes into `self`.
Dtype result_dtype(const Arguments& arguments) {
  const Dtype given = arguments.tensor("self").dtype;
  const bool in_place = arguments.schema().form == Form::inplace;
  const Dtype dtype =
      arguments.get<Dtype>("dtype").value_or(is_exact(given) && !in_place ? Dtype::int64 : given);
  require(!in_place || dtype == given, "dtype is not that of self");
  return dtype;
}

Meta total_meta(const Arguments& arguments) {
  return reduction_meta(result_dtype(arguments),
                        named_groups(arguments, arguments.tensor("self").sizes), arguments);
}

Meta mean_meta(const Arguments& arguments) {
  const Dtype given = arguments.tensor("self").dtype;
  const Dtype dtype = arguments.get<Dtype>("dtype").value_or(given);
  if (is_exact(dtype)) {
    return Meta::invalid("the mean of integers needs a floating dtype");
  }
  Meta meta = total_meta(arguments);
  // One of PyTorch's overloads discards the imaginary part, and another refuses to.
  meta.may_refuse = is_complex(given) && !is_complex(dtype);
  return meta;
}

template <Number (*Combine)(const Sequence&)>
Expected reduced(const Arguments& arguments, const Meta& meta) {
  return reduce_as_named(meta.dtype(), cast(arguments.tensor("self"), meta.dtype()), arguments,
                         Combine);
}

Number sum(const Sequence& terms) { return sum_of(terms).total(); }
Number mean(const Sequence& terms) { return sum_of(terms).mean(); }

Number product(const Sequence& factors) {
  Product product(factors.dtype);
  factors.for_each([&](const Number& x) { product.multiply(x); });
  return product.total();
}

Meta running_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  if (arguments.get<Dtype>("dtype") == Dtype::boolean ||
      result_dtype(arguments) == Dtype::boolean) {
    return Meta::unspecified();
  }
  return {Result{result_dtype(arguments), self.sizes},
          {.line = named_groups(arguments, self.sizes).length()}};
}

void take(Sum& sum, const Number& term) { sum.add(term); }
void take(Product& product, const Number& factor) { product.multiply(factor); }

/// The total after each term of a line.
template <class Accumulator>
Expected running(const Arguments& arguments, const Meta& meta) {
  const Dtype dtype = meta.dtype();
  return map_groups(dtype, cast(arguments.tensor("self"), dtype),
                    named_groups(arguments, meta.sizes()), [dtype](std::vector<Number> line) {
                      Accumulator accumulator(dtype);
                      for (Number& element : line) {
                        take(accumulator, element);
                        element = accumulator.total();
                      }
                      return line;
                    });
}

}  // namespace

std::vector<OpInfo> reduction_families() {
  return {
      {.family = "sum",
       .draw = draw_sum,
       .meta = total_meta,
       .eval = reduced<sum>,
       .dimensions = line_dimensions,
       .accumulates = true},
      {.family = "mean",
       .draw = draw_sum,
       .meta = mean_meta,
       .eval = reduced<mean>,
       .dimensions = line_dimensions,
       .accumulates = true},
      {.family = "prod",
       .draw = draw_prod,
       .meta = total_meta,
       .eval = reduced<product>,
       .dimensions = line_dimensions,
       .accumulates = true},
      {.family = "cumsum",
       .draw = draw_cumsum,
       .meta = running_meta,
       .eval = running<Sum>,
       .dimensions = line_dimensions,
       .accumulates = true},
      {.family = "cumprod",
       .draw = draw_prod,
       .meta = running_meta,
       .eval = running<Product>,
       .dimensions = line_dimensions,
       .accumulates = true},
  };
}

}  // namespace assay::opinfo
