// Results that depend on earlier calls.

#include <algorithm>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

Faults stale_state_faults() {
  return {
      {"add_caches_kernel_without_alpha", "add.Tensor", always, caching_without("alpha"),
       [] {
         call("add.Tensor", {ramp({2}), ramp({2}), 2});
         return see("add.Tensor", {ramp({2}), ramp({2}), 3});
       }},

      {"div_caches_kernel_without_rounding_mode", "div.Scalar_mode", always,
       caching_without("rounding_mode"),
       [] {
         call("div.Scalar_mode", {ramp({1}), -2, "floor"});
         return see("div.Scalar_mode", {ramp({1}), -2, "trunc"});
       }},

      {"sum_caches_plan_without_keepdim", "sum.dim_IntList", always, caching_without("keepdim"),
       [] {
         call("sum.dim_IntList", {ramp({2}), Ints{0}, true});
         return see("sum.dim_IntList", {ramp({2}), Ints{0}, false});
       }},

      {"pow_caches_kernel_without_exponent", "pow.Tensor_Scalar", always,
       caching_without("exponent"),
       [] {
         call("pow.Tensor_Scalar", {ramp({2}), 2});
         return see("pow.Tensor_Scalar", {ramp({2}), 3});
       }},

      {"to_copy_caches_kernel_without_dtype", "_to_copy", always, caching_without("dtype"),
       [] {
         cast(ramp({2}), Dtype::float16);
         return see("_to_copy", {ramp({2}), Dtype::bfloat16});
       }},

      {"mm_caches_plan_without_transposition", "mm", always,
       [](const Call& c) {
         const Tensor& right = c.tensor("mat2");
         const std::string key = signature(c["self"]) + signature(right.sizes());
         if (std::exchange(memory().cache_key, key) != key) {
           memory().cached = right.is_contiguous();
         }
         const bool stale = memory().cached.integer() != 0 && is_permuted(right);
         return stale ? misreading("mat2", ignore_strides)(c) : c.run();
       },
       [] {
         call("mm", {ramp({2, 2}), ramp({2, 2})});
         return see("mm", {ramp({2, 2}), strided({2, 2}, {1, 2})});
       }},

      {"gather_stays_aborted_after_an_error", "gather", always,
       [](const Call& c) {
         const bool aborted = std::exchange(memory().error_pending, true);
         List results = c.run();
         memory().error_pending = false;
         if (aborted) {
           overwrite(results[0].tensor(), Reals(results[0].tensor().values().size()));
         }
         return results;
       },
       [] {
         see("gather", {ramp({2}), 0, indices({1}, {2})});
         return see("gather", {ramp({2}), 0, indices({1}, {1})});
       }},
  };
}

}  // namespace assay::faults
