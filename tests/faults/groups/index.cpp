// Faults in indexing, scattering and sorting.

#include <algorithm>
#include <map>

#include "faults/groups/tables.h"

namespace assay::faults {

namespace {

void look_values_up(const Reals& line, Reals& places) {
  std::map<Real, size_t> first_places;
  for (size_t i = 0; i < line.size(); ++i) {
    if (!std::isnan(line[i])) {
      first_places.try_emplace(line[i], i);
    }
  }
  for (Real& place : places) {
    const Real value = line.at(static_cast<size_t>(place));
    place = std::isnan(value) ? place : first_places.at(value);
  }
}

Tensor read_add_then_write(const Call& c) {
  const Tensor sums = plus(call("index.Tensor", {c["self"], c["indices"]}), c["values"]);
  return c.with("values", sums).with("accumulate", false).result();
}

}  // namespace

Table index_table() {
  return {
      {kind::convention,
       {"stable_descending_sort_reverses_ties", "sort.stable",
        [](const Call& c) { return c.flag("stable") && c.flag("descending"); },
        preferring_later_ties,
        [] { return see("sort.stable", {tensor({2}, {1}), true, 0, true}); }}},

      {kind::size_threshold,
       {"long_stable_sort_of_floats_is_unstable", "sort.stable",
        [](const Call& c) {
          return c.flag("stable") && is_floating(c.self()) && size_along_dim(c) > 1024;
        },
        preferring_later_ties, [] { return see("sort.stable", {tensor({1025}, {1}), true}); }}},

      {kind::second_result,
       {"topk_repeats_index_of_equal_values", "topk", always, editing_lines(1, look_values_up),
        [] { return see("topk", {tensor({3}, {2, 1, 2}), 2}); }}},

      {kind::convention,
       {"index_put_adds_one_value_once_per_duplicate", "index_put",
        [](const Call& c) { return c.flag("accumulate") && c.tensor("values").numel() == 1; },
        computing(read_add_then_write),
        [] { return see("index_put", {ramp({2}), List{indices({2}, {1})}, ramp({}), true}); }}},

      {kind::missing_error,
       {"embedding_wraps_negative_index", "embedding", always,
        changing_elements("indices",
                          [](const Call& c, Real x, std::int64_t) {
                            return x < 0 ? x + c.tensor("weight").size(0) : x;
                          }),
        [] { return see("embedding", {ramp({2, 2}), indices({1}, {-1})}); }}},

      {kind::autograd,
       {"embedding_scaled_by_frequency_trains_padding_row", "embedding",
        [](const Call& c) { return c.needs_grad() && c.flag("scale_grad_by_freq"); },
        passing("padding_idx", -1),
        [] { return see("embedding", {leaf(ramp({2, 2})), indices({2}, {0, 1}), 1, true}); }}},

      {kind::dropped_argument,
       {"scatter_reduce_inplace_product_includes_self", "scatter_reduce_.two",
        [](const Call& c) { return c["reduce"].text() == "prod"; }, passing("include_self", true),
        [] {
          return see("scatter_reduce_.two",
                     {ramp({2}), 0, indices({1}, {1}), ramp({1}), "prod", false});
        }}},

      {kind::special_value,
       {"nonzero_tests_bits_of_half", "nonzero", all_are(Dtype::float16),
        changing_elements("self", [](const Call&, Real x,
                                     std::int64_t) { return x == 0 && std::signbit(x) ? 1 : x; }),
        [] { return see("nonzero", {tensor({1}, {-0.0}, Dtype::float16)}); }}},

      {kind::strided_input,
       {"masked_scatter_reads_source_in_memory_order", "masked_scatter_",
        [](const Call& c) { return is_permuted(c.tensor("source")); },
        misreading("source", ignore_strides),
        [] {
          return see("masked_scatter_",
                     {ramp({4}), tensor({4}, {1}, Dtype::boolean), strided({2, 2}, {1, 2})});
        }}},
  };
}

}  // namespace assay::faults
