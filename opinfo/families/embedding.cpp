// Looking up rows of a table, and the gradient of that table.

#include "assay/opinfo/patterns/embedding.h"

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/options.h"
#include "assay/opinfo/patterns/reductions.h"
#include "assay/opinfo/patterns/scatters.h"

namespace assay::opinfo {
namespace {

/// Draws the indices and the options. Returns the table's shape, and that of the rows looked up.
std::pair<Shape, Shape> draw_lookup(Draw& draw) {
  const Shape looked_up = draw.shape(1);
  const Shape index_sizes(looked_up.begin(), looked_up.end() - 1);
  const std::int64_t rows = draw_table_height(draw, count_of(index_sizes), looked_up.back());
  const Dtype dtype = draw_index_dtype(draw);
  draw.auxiliary("indices", index_sizes, dtype, draw_index_values(draw, rows));
  draw_table_options(draw, rows);
  return {{rows, looked_up.back()}, looked_up};
}

void draw_embedding(Draw& draw) {
  Shape table = draw_lookup(draw).first;
  if (draw.flaw("weight is no matrix")) {
    table.resize(draw.random().coin() ? 1 : 3, 1);
  }
  draw.tensor("weight", table);
}

Meta embedding_meta(const Arguments& arguments) {
  const Operand& indices = arguments.tensor("indices");
  const Operand& weight = checked_table(arguments);
  const Shape sizes = sliced_sizes(weight.sizes, {0}, indices.sizes);
  require_within(indices, 0, weight.sizes.front(), sizes);
  return Result{weight.dtype, sizes};
}

Expected embedding(const Arguments& arguments, const Meta&) {
  const Array weight = table_of(arguments);
  return read(weight, select_slices(weight.sizes, {{0, arguments.tensor("indices")}}));
}

void draw_dense_backward(Draw& draw) {
  auto [table, looked_up] = draw_lookup(draw);
  looked_up.front() += looked_up.size() > 1 && draw.flaw("a row too many") ? 1 : 0;
  draw.tensor("grad_output", looked_up);
  draw.set_int("num_weights", draw.flaw("negative num_weights") ? -1 : table.front());
}

Meta embedding_dense_backward_meta(const Arguments& arguments) {
  const Operand& gradient = arguments.tensor("grad_output");
  const Operand& indices = arguments.tensor("indices");
  specified_if(gradient.rank() > 0);
  require(is_index_dtype(indices.dtype), "indices are neither int64 nor int32");
  const Shape table = {arguments.integer("num_weights"), gradient.sizes.back()};
  require(table.front() >= 0, "num_weights is negative");
  // The forward pass has checked the indices, so this one need not.
  specified_if(is_within(indices, 0, table.front()));
  const Shape looked_up = sliced_sizes(table, {0}, indices.sizes);
  require(gradient.count() == count_of(looked_up), "grad_output does not have one row per index");
  specified_if(gradient.sizes == looked_up);
  return Result{gradient.dtype, table};
}

/// A backend may scale each term, or their sum.
Number scattered_average(const Sequence& terms) {
  const Number count = cast(exactly(Dtype::int64, terms.size()), terms.dtype);
  Sum shares = sum_of(terms.dtype, terms, [&](const Number& x) { return x / count; });
  shares.may_store(terms.size());
  return open_if(scattered_sum(terms).is_open(), shares.total());
}

Expected embedding_dense_backward(const Arguments& arguments, const Meta& meta) {
  const Shape& table = meta.sizes();
  const Number zero = exactly(meta.dtype(), 0);
  const Array sums =
      combine(constant_array(table, zero), select_slices(table, {{0, arguments.tensor("indices")}}),
              arguments.tensor("grad_output"),
              arguments.flag("scale_grad_by_freq") ? scattered_average : scattered_sum, false);
  const auto unless_padding = [padding = arguments.integer("padding_idx")](std::int64_t row) {
    return row == padding ? -1 : row;
  };
  return rearranged_along(sums, 0, table.front(), unless_padding, zero);
}

}  // namespace

std::vector<OpInfo> embedding_families() {
  return {
      {.family = "embedding",
       .draw = draw_embedding,
       .meta = embedding_meta,
       .eval = embedding,
       .dimensions = embedding_dimensions,
       .roles = {index_into("rows", "indices")},
       .gathers = true},
      {.family = "embedding_dense_backward",
       .dtypes = dtypes::inexact,
       .draw = draw_dense_backward,
       .meta = embedding_dense_backward_meta,
       .eval = embedding_dense_backward,
       .dimensions = embedding_dimensions,
       .roles = {index_into("rows", "indices")},
       .accumulates = true},
  };
}

}  // namespace assay::opinfo
