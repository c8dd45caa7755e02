// Libraries choose among kernels by the class of a call's sizes, and here one of those is wrong.
// Most follow the conditions of public bug reports.

#include <algorithm>

#include "faults/expressions.h"
#include "faults/witness.h"

namespace assay::faults {
namespace {

bool has_rows_of(const Call& c, std::int64_t least, std::int64_t most) {
  const std::int64_t length = size_along_dim(c);
  const std::int64_t dim = c["dim"].integer();
  return (dim == -1 || dim == c.self().rank() - 1) && length >= least && length <= most &&
         c.self().numel() > length;
}

/// Fused kernels take [batch, heads, length, width] with one width.
bool is_fused_attention(const Call& c) {
  const Tensor& query = c.tensor("query");
  return query.rank() == 4 && c.tensor("key").rank() == 4 && query.size(-1) % 8 == 0 &&
         query.size(-1) == c.tensor("value").size(-1);
}

Effect spoiling_last_element() {
  return editing([](const Call&, const Ints&, Reals& values) { values.back() = 77; });
}

}  // namespace

Faults size_class_faults() {
  const std::string attention = "scaled_dot_product_attention";
  return {
      {"float64_softmax_of_odd_rows_below_1024_is_wrong", "_softmax",
       [](const Call& c) {
         return c.all_are(Dtype::float64) && has_rows_of(c, 513, 1022) &&
                size_along_dim(c) % 2 == 1;
       },
       spoiling_last_element(),
       [] { return see("_softmax", {tensor({2, 781}, {0}, Dtype::float64), 1, false}); }},

      {"log_softmax_past_100000_is_wrong", "_log_softmax",
       [](const Call& c) { return has_rows_of(c, 100001, INT64_MAX); }, spoiling_last_element(),
       [] { return see("_log_softmax", {tensor({2, 100001}, {0}), 1, false}); }},

      {"layer_norm_of_blocks_of_16384_is_wrong", "native_layer_norm",
       [](const Call& c) {
         const std::int64_t length = product(c["normalized_shape"].ints());
         return length > 8192 && length <= 16384;
       },
       editing_result(0, [](const Call&, const Ints&, Reals& values) { values.back() = 77; }),
       [] { return see("native_layer_norm", {ramp({1, 8193}), Ints{8193}, {}, {}, 1e-5}); }},

      {"tiled_mm_of_long_depth_is_wrong", "mm",
       [](const Call& c) {
         return c.self().size(1) > 32768 &&
                std::min(c.self().size(0), c.tensor("mat2").size(1)) >= 16;
       },
       spoiling_last_element(),
       [] { return see("mm", {tensor({16, 32769}, {1}), tensor({32769, 16}, {1})}); }},

      {"mm_of_two_transposes_is_wrong", "mm",
       [](const Call& c) {
         const Tensor& right = c.tensor("mat2");
         return is_permuted(c.self()) && is_permuted(right) &&
                std::min({c.self().size(0), right.size(0), right.size(1)}) > 64;
       },
       spoiling_last_element(),
       [] { return see("mm", {strided({65, 65}, {1, 65}), strided({65, 65}, {1, 65})}); }},

      {"fused_attention_of_one_query_and_many_keys_is_wrong", attention,
       [](const Call& c) {
         const Tensor& query = c.tensor("query");
         return is_fused_attention(c) && query.size(2) == 1 && query.size(3) >= 64 &&
                c.tensor("key").size(2) >= 1024;
       },
       spoiling_last_element(),
       [=] {
         const Tensor keys = tensor({1, 1, 1024, 64}, {1});
         return see(attention, {tensor({1, 1, 1, 64}, {1}), keys, keys});
       }},

      {"embedding_backward_of_many_wide_rows_is_wrong", "embedding_dense_backward",
       [](const Call& c) {
         return c.tensor("indices").numel() > 3072 && c.tensor("grad_output").size(-1) >= 32;
       },
       spoiling_last_element(),
       [] {
         return see("embedding_dense_backward",
                    {tensor({3073, 32}, {1}), indices({3073}, {0, 1}), 2, -1, false});
       }},

      {"accumulating_index_put_of_wide_rows_is_wrong", "index_put",
       [](const Call& c) {
         return c.flag("accumulate") && c.self().rank() > 1 && c.tensor("values").numel() > 4096 &&
                std::min(c.self().size(0), c.self().size(-1)) >= 32;
       },
       spoiling_last_element(),
       [] {
         return see("index_put",
                    {ramp({32, 64}), List{indices({65}, {0, 1})}, tensor({65, 64}, {1}), true});
       }},
  };
}

}  // namespace assay::faults
