// Kernels that mishandle a storage offset or a channels-last tensor.

#include <algorithm>

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

Faults offset_faults() {
  return {
      {"mul_reads_scalar_tensor_at_storage_start", "mul.Tensor",
       [](const Call& c) { return c.other().rank() == 0 && c.self().rank() > 0; },
       misreading("other", ignore_offset),
       [] { return see("mul.Tensor", {ramp({2}), strided({}, {}, 3)}); }},

      {"exp_aligns_vector_loads_down", "exp",
       [](const Call& c) {
         return c.all_are(Dtype::float32) && c.self().is_contiguous() && c.self().numel() >= 16;
       },
       misreading("self", [](Geometry& g) { g.offset -= g.offset % 4; }),
       [] { return see("exp", {strided({16}, {1}, 5)}); }},

      {"converting_strided_copy_drops_source_offset", "copy_",
       [](const Call& c) {
         return !c.tensor("src").is_contiguous() && c.tensor("src").dtype() != c.self().dtype();
       },
       misreading("src", ignore_offset),
       [] { return see("copy_", {ramp({2}, Dtype::float64), strided({2}, {2}, 1)}); }},

      {"gather_drops_index_offset", "gather.out",
       [](const Call& c) { return c.tensor("index").offset() > 0; },
       [](const Call& c) {
         const auto clamped = [](const Call& gather, Real x, std::int64_t) {
           return std::clamp<Real>(x, 0, gather.self().size(gather["dim"].integer()) - 1);
         };
         return changing_elements(
             "index", clamped)(c.with("index", misread(c.tensor("index"), ignore_offset)));
       },
       [] {
         return see("gather.out",
                    {ramp({4}), 0, strided({2}, {1}, 1, Dtype::int64), false, ramp({2})});
       }},

      {"add_stores_half_pairs_before_odd_offset", "add.out",
       [](const Call& c) {
         return c.all_are(Dtype::float16) && c.out().is_contiguous() && c.out().numel() > 1 &&
                c.out().offset() % 2 == 1;
       },
       [](const Call& c) {
         List results = c.run();
         clobber(c.out(), c.out().offset() - 1);
         return results;
       },
       [] {
         const Tensor x = ramp({2}, Dtype::float16);
         return see("add.out", {x, x, 1, strided({2}, {1}, 1, Dtype::float16)});
       }},

      {"as_strided_defaults_offset_to_zero", "as_strided",
       [](const Call& c) { return c["storage_offset"].is_none(); }, passing("storage_offset", 0),
       [] { return see("as_strided", {strided({4}, {1}, 2), Ints{2}, Ints{2}}); }},

      {"mm_drops_offset_of_transposed_operand", "mm",
       [](const Call& c) { return is_permuted(c.tensor("mat2")); },
       misreading("mat2", ignore_offset),
       [] { return see("mm", {ramp({2, 2}), strided({2, 2}, {1, 2}, 3)}); }},

      {"narrowing_view_does_not_rescale_offset", "view.dtype",
       [](const Call& c) {
         return element_size(c.result().dtype()) < element_size(c.self().dtype());
       },
       returning([](const Call& c) {
         return misread(c.result(), [&](Geometry& g) { g.offset = c.self().offset(); });
       }),
       [] { return see("view.dtype", {strided({2}, {1}, 1), Dtype::int16}); }},
  };
}

Faults memory_format_faults() {
  const auto contiguous_result =
      returning([](const Call& c) { return contiguous_copy(c.result()); });
  return {
      {"clone_does_not_preserve_channels_last_3d", "clone",
       [](const Call& c) {
         return c.self().rank() == 5 && is_channels_last(c.self()) && c["memory_format"].is_none();
       },
       contiguous_result, [] { return see("clone", {channels_last({2, 2, 2, 2, 2})}); }},

      {"scaled_add_reads_other_in_format_of_self", "add.Tensor",
       [](const Call& c) {
         return c["alpha"].real() != 1 && is_channels_last(c.self()) && c.other().is_contiguous() &&
                c.other().sizes() == c.self().sizes();
       },
       misreading("other", [](Geometry& g) { g.strides = channels_last_strides(g.sizes); }),
       [] { return see("add.Tensor", {channels_last({1, 2, 2, 2}), ramp({1, 2, 2, 2}), 2}); }},

      {"cat_of_channels_copies_channels_last_as_planes", "cat",
       [](const Call& c) {
         return c["dim"].integer() == 1 && std::ranges::all_of(c.tensors(), is_channels_last);
       },
       returning([](const Call& c) {
         const Tensor result = c.result();
         const auto planar = [](const Value& t, size_t) {
           return misread(t.tensor(), ignore_strides);
         };
         overwrite(result, changing_each("tensors", planar)(c).at(0).tensor().values());
         return result;
       }),
       [] {
         return see("cat", {List{channels_last({1, 2, 2, 2}), channels_last({1, 3, 2, 2})}, 1});
       }},

      {"mean_keepdim_takes_channels_last_as_contiguous", "mean.dim",
       [](const Call& c) { return c["keepdim"].integer() != 0 && is_channels_last(c.self()); },
       misreading("self", ignore_strides),
       [] { return see("mean.dim", {channels_last({1, 2, 2, 2}), Ints{2, 3}, true}); }},

      {"converting_to_copy_drops_channels_last", "_to_copy",
       [](const Call& c) {
         return c["memory_format"].integer() == ASSAY_FORMAT_CHANNELS_LAST &&
                c.result().dtype() != c.self().dtype();
       },
       contiguous_result,
       [] {
         return see("_to_copy", {ramp({1, 2, 2, 2}),
                                 Dtype::float64,
                                 {},
                                 {},
                                 {},
                                 false,
                                 memory_format(ASSAY_FORMAT_CHANNELS_LAST)});
       }},

      {"relu_returns_bfloat16_channels_last_as_contiguous", "relu",
       [](const Call& c) { return c.all_are(Dtype::bfloat16) && is_channels_last(c.self()); },
       contiguous_result,
       [] { return see("relu", {cast(channels_last({1, 2, 2, 2}), Dtype::bfloat16)}); }},

      {"amax_mistakes_single_channel_for_innermost", "amax",
       [](const Call& c) {
         return c.self().rank() == 4 && c.self().size(1) == 1 &&
                c.self().strides() == channels_last_strides(c.self().sizes());
       },
       misreading("self", [](Geometry& g) { g.strides = {g.strides[0], 1, 1, g.sizes[2]}; }),
       [] { return see("amax", {channels_last({1, 1, 2, 3}), Ints{3}}); }},
  };
}

}  // namespace assay::faults
