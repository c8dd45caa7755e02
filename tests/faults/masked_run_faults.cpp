// Blocked kernels that go wrong where a whole block is masked, as it is under padding.

#include <algorithm>

#include "faults/expressions.h"
#include "faults/witness.h"

namespace assay::faults {
namespace {

enum class Place : std::uint8_t { start, middle, end };

/// Whether an aligned block there holds only this value, while the line has some other.
bool has_run(const Reals& line, Place place, std::int64_t block, Real value) {
  const std::int64_t blocks = std::ssize(line) / block;
  const auto is_masked = [&](std::int64_t i) {
    return std::count(line.begin() + i * block, line.begin() + (i + 1) * block, value) == block;
  };
  if (blocks < 2 || std::ranges::count(line, value) == std::ssize(line)) {
    return false;
  }
  bool within = false;
  for (std::int64_t i = 1; i + 1 < blocks; ++i) {
    within = within || is_masked(i);
  }
  return place == Place::start ? is_masked(0)
         : place == Place::end ? is_masked(blocks - 1)
                               : within && !is_masked(0);
}

Effect spoiling_lines(Place place, std::int64_t block, Real value) {
  return editing_lines(0, [=](const Reals& line, Reals& values) {
    if (has_run(line, place, block, value)) {
      std::ranges::fill(values, not_a_number);
    }
  });
}

/// Whether some row of a tensor has such a run.
Trigger has_row_with_run(const char* name, Place place, std::int64_t block, Real value) {
  return [=](const Call& c) {
    const Reals values = c.tensor(name).values();
    const std::int64_t length = c.tensor(name).size(-1);
    for (auto row = values.begin(); row != values.end(); row += length) {
      if (has_run({row, row + length}, place, block, value)) {
        return true;
      }
    }
    return false;
  };
}

Effect giving_nan() {
  return editing_result(
      0, [](const Call&, const Ints&, Reals& values) { std::ranges::fill(values, not_a_number); });
}

/// Ones, and `value` from `first` up to `end`.
Tensor run_of(Real value, std::int64_t first, std::int64_t end, const Ints& sizes,
              Dtype dtype = Dtype::float32) {
  Reals values(product(sizes), 1);
  std::fill(values.begin() + first, values.begin() + end, value);
  return tensor(sizes, values, dtype);
}

}  // namespace

Faults masked_run_faults() {
  const std::string attention = "scaled_dot_product_attention";
  const auto see_masked = [=](const Tensor& mask) {
    return see(attention, {ramp({1, 1}), tensor({128, 1}, {1}), ramp({128, 1}), mask});
  };
  return {
      {"online_softmax_starts_from_masked_block", "_softmax", always,
       spoiling_lines(Place::start, 64, -infinity),
       [] { return see("_softmax", {run_of(-infinity, 0, 64, {128}), 0, false}); }},

      {"blocked_log_softmax_merges_masked_block", "_log_softmax", always,
       spoiling_lines(Place::middle, 32, -infinity),
       [] { return see("_log_softmax", {run_of(-infinity, 32, 64, {128}), 0, false}); }},

      {"blocked_cumprod_divides_by_block_of_zeros", "cumprod", always,
       spoiling_lines(Place::end, 32, 0),
       [] { return see("cumprod", {run_of(0, 32, 64, {64}), 0}); }},

      {"flash_attention_starts_from_masked_block", attention,
       has_row_with_run("attn_mask", Place::start, 64, -infinity), giving_nan(),
       [=] { return see_masked(run_of(-infinity, 0, 64, {1, 128})); }},

      {"split_attention_merges_padded_block", attention,
       [](const Call& c) {
         return c.tensor("attn_mask").dtype() == Dtype::boolean &&
                has_row_with_run("attn_mask", Place::end, 32, 0)(c);
       },
       giving_nan(), [=] { return see_masked(run_of(0, 64, 128, {1, 128}, Dtype::boolean)); }},

      {"logsumexp_merges_masked_block", "logsumexp",
       [](const Call& c) {
         return c.reduced() == Ints{c.self().rank() - 1} &&
                has_row_with_run("self", Place::start, 32, -infinity)(c);
       },
       giving_nan(), [] { return see("logsumexp", {run_of(-infinity, 0, 32, {64}), Ints{0}}); }},
  };
}

}  // namespace assay::faults
