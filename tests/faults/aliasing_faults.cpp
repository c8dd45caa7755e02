// Operands that share memory, and results that should or should not.

#include "faults/effects.h"
#include "faults/witness.h"

namespace assay::faults {

namespace {

/// How many elements `target` starts after `source`, if both are dense and overlap in part; else 0.
std::int64_t shift(const Tensor& target, const Tensor& source) {
  const std::int64_t distance = target.offset() - source.offset();
  const bool alike = target.shares_storage_with(source) && target.dtype() == source.dtype() &&
                     target.sizes() == source.sizes() && !is_complex(target) &&
                     target.is_contiguous() && source.is_contiguous();
  return alike && distance > 0 && distance < target.numel() ? distance : 0;
}

/// A loop from first to last that does not check for overlap, and so reads what it has written.
Effect looping_forward(const char* source, Real (*function)(Real)) {
  return returning([=](const Call& c) {
    const std::int64_t distance = shift(c.target(), c.tensor(source));
    Reals values = c.tensor(source).values();
    for (std::int64_t i = 0; i < std::ssize(values); ++i) {
      values[i] = function(i < distance ? values[i] : values[i - distance]);
    }
    overwrite(c.target(), values);
    return c.target();
  });
}

/// Uses `out` as scratch space for `self` before it has read the other operand.
List staging_self_in_out(const Call& c) {
  call("copy_", {c.out(), contiguous_copy(c.self())});
  return c.with("self", c.out()).run();
}

Tensor shifted(const Tensor& dense) {
  return {dense.buffer(), {dense.dtype(), dense.sizes(), dense.strides(), dense.offset() + 1}};
}

}  // namespace

Faults overlap_faults() {
  return {
      {"scaled_add_overwrites_other_first", "add.out",
       [](const Call& c) { return c["alpha"].real() != 1 && coincide(c.out(), c.other()); },
       staging_self_in_out,
       [] {
         const Tensor other = tensor({2}, {5});
         return see("add.out", {ramp({2}), other, 2, other});
       }},

      {"complex_square_in_place_reads_new_real_part", "mul_.Tensor",
       [](const Call& c) { return is_complex(c.self()) && coincide(c.self(), c.other()); },
       returning([](const Call& c) {
         const Reals old = c.self().values();
         Reals values = c.result().values();
         for (size_t i = 0; i < values.size(); i += 2) {
           values[i + 1] = old[i + 1] * (old[i] + values[i]);
         }
         overwrite(c.self(), values);
         return c.self();
       }),
       [] {
         const Tensor z = ramp({2}, Dtype::complex64);
         return see("mul_.Tensor", {z, z});
       }},

      {"copy_onto_shifted_source_smears", "copy_",
       [](const Call& c) { return shift(c.self(), c.tensor("src")) > 0; },
       looping_forward("src", [](Real x) { return x; }),
       [] {
         const Tensor source = strided({4}, {1});
         return see("copy_", {shifted(source), source});
       }},

      {"neg_checks_overlap_only_at_start_of_source", "neg.out",
       [](const Call& c) { return shift(c.out(), c.self()) > 0; },
       looping_forward("self", [](Real x) { return -x; }),
       [] {
         const Tensor source = strided({4}, {1});
         return see("neg.out", {source, shifted(source)});
       }},

      {"where_fills_out_before_reading_other", "where.self_out",
       [](const Call& c) { return coincide(c.out(), c.other()); }, staging_self_in_out,
       [] {
         const Tensor other = tensor({2}, {5});
         return see("where.self_out",
                    {tensor({2}, {0, 1}, Dtype::boolean), ramp({2}), other, other});
       }},

      {"pow_overwrites_exponent_first", "pow.Tensor_Tensor_out",
       [](const Call& c) {
         return is_floating(c.out()) && coincide(c.out(), c.tensor("exponent"));
       },
       staging_self_in_out,
       [] {
         const Tensor exponent = tensor({2}, {3});
         return see("pow.Tensor_Tensor_out", {ramp({2}), exponent, exponent});
       }},

      {"floor_division_corrects_from_overwritten_dividend", "div.out_mode",
       [](const Call& c) {
         return c["rounding_mode"].text() == "floor" && coincide(c.out(), c.self());
       },
       passing("rounding_mode", "trunc"),
       [] {
         const Tensor self = tensor({1}, {-3});
         return see("div.out_mode", {self, tensor({1}, {2}), "floor", self});
       }},
  };
}

Faults view_faults() {
  const Effect copying = returning([](const Call& c) { return call("clone", {c.result()}); });
  return {
      {"reshape_copies_what_it_could_view", "reshape",
       [](const Call& c) {
         return !c.self().is_contiguous() && c.result().shares_storage_with(c.self());
       },
       copying, [] { return see("reshape", {strided({4}, {2}), Ints{2, 2}}); }},

      {"narrow_from_the_end_forgets_offset_of_base", "narrow",
       [](const Call& c) { return c["start"].integer() < 0; }, misreading("self", ignore_offset),
       [] { return see("narrow", {strided({4}, {1}, 2), 0, -2, 1}); }},

      {"transpose_of_one_dimension_copies", "transpose.int",
       [](const Call& c) { return c["dim0"].integer() == c["dim1"].integer(); }, copying,
       [] { return see("transpose.int", {ramp({2, 3}), 1, 1}); }},

      {"transpose_inplace_skips_equal_sizes", "transpose_",
       [](const Call& c) {
         return c.self().size(c["dim0"].integer()) == c.self().size(c["dim1"].integer());
       },
       replacing("dim1", [](const Call& c) { return c["dim0"]; }),
       [] { return see("transpose_", {ramp({2, 2}), 0, 1}); }},

      {"expand_to_higher_rank_copies_strided_input", "expand",
       [](const Call& c) {
         return std::ssize(c["size"].ints()) > c.self().rank() && !c.self().is_contiguous();
       },
       replacing("self", [](const Call& c) { return contiguous_copy(c.self()); }),
       [] { return see("expand", {strided({2}, {2}), Ints{3, 2}}); }},

      {"clone_to_present_format_aliases", "clone",
       [](const Call& c) {
         return !c["memory_format"].is_none() &&
                c["memory_format"].integer() == ASSAY_FORMAT_CONTIGUOUS && c.self().is_contiguous();
       },
       returning([](const Call& c) { return call("view", {c.self(), c.self().sizes()}); }),
       [] { return see("clone", {ramp({2}), memory_format(ASSAY_FORMAT_CONTIGUOUS)}); }},

      {"narrow_copy_of_everything_aliases", "narrow_copy",
       [](const Call& c) {
         return c.self().is_contiguous() && c.result().sizes() == c.self().sizes();
       },
       returning([](const Call& c) { return call("narrow", c.arguments()); }),
       [] { return see("narrow_copy", {ramp({2}), 0, 0, 2}); }},

      {"copy_into_strided_view_keeps_version", "copy_",
       [](const Call& c) { return !c.self().is_contiguous(); },
       [](const Call& c) { return run_unversioned(c, {c.self()}); },
       [] { return see("copy_", {strided({2}, {2}), ramp({2})}); }},
  };
}

}  // namespace assay::faults
