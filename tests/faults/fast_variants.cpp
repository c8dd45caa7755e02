// Correct backends that work as fast kernels do. Each computes in float32.

#include <algorithm>
#include <array>
#include <numbers>
#include <numeric>

#include "faults/expressions.h"
#include "faults/witness.h"

namespace assay::faults {
namespace {

using Floats = std::vector<float>;

Floats floats_of(const Tensor& tensor) {
  const Reals values = tensor.values();
  return {values.begin(), values.end()};
}

bool is_narrow(Dtype dtype) {
  return category(dtype) == Category::floating && dtype != Dtype::float64;
}

bool computes_in_float32(const Call& c) {
  const Dtype dtype = c.tensors().front().dtype();
  return is_narrow(dtype) && c.all_are(dtype);
}

/// Four blocks share the depth, each adds up its tiles of 32, and their sums are added last.
Real split_k_dot(const Reals& row, const Reals& column) {
  constexpr std::size_t tile = 32;
  std::array<float, 4> splits = {};
  for (std::size_t first = 0; first < row.size(); first += tile) {
    float sum = 0;
    for (std::size_t k = first; k < std::min(first + tile, row.size()); ++k) {
      sum += static_cast<float>(row[k]) * static_cast<float>(column[k]);
    }
    splits[first * splits.size() / row.size()] += sum;
  }
  return (splits[0] + splits[1]) + (splits[2] + splits[3]);
}

/// Rounds toward zero, as the adders of a tensor core do.
float truncated(Real exact) {
  const auto nearest = static_cast<float>(exact);
  return std::isfinite(nearest) && std::abs(nearest) > std::abs(exact)
             ? std::nextafter(nearest, 0.0F)
             : nearest;
}

Real truncating_sum(const Reals& terms) {
  return std::accumulate(terms.begin(), terms.end(), 0.0F,
                         [](float sum, Real term) { return truncated(sum + term); });
}

Real truncating_dot(const Reals& row, const Reals& column) {
  Reals products(row.size());
  std::ranges::transform(row, column, products.begin(), std::multiplies());
  return truncating_sum(products);
}

/// One query's pass over blocks of 64 keys, with a running maximum and sum. The probabilities are
/// rounded to the dtype before they meet the values, and are normalised only at the end.
Floats flash_row(std::span<const float> scores, std::span<const float> values, Dtype dtype) {
  constexpr std::size_t block = 64;
  const std::size_t width = values.size() / scores.size();
  Floats row(width);
  float peak = -HUGE_VALF;
  float total = 0;
  for (std::size_t first = 0; first < scores.size(); first += block) {
    const std::span some = scores.subspan(first, std::min(block, scores.size() - first));
    const float next = std::max(peak, std::ranges::max(some));
    const auto below_peak = [next](float score) {
      return score == -HUGE_VALF ? 0 : std::exp2((score - next) * std::numbers::log2e_v<float>);
    };
    const float decay = below_peak(std::exchange(peak, next));
    total *= decay;
    std::ranges::for_each(row, [decay](float& sum) { sum *= decay; });
    for (std::size_t key = first; key < first + some.size(); ++key) {
      const float probability = below_peak(scores[key]);
      const auto stored = static_cast<float>(rounded(dtype, probability));
      total += probability;
      for (std::size_t column = 0; column < width; ++column) {
        row[column] += stored * values[key * width + column];
      }
    }
  }
  std::ranges::for_each(row, [total](float& sum) { sum *= total == 0 ? 0 : 1 / total; });
  return row;
}

/// The float32 scores of every query and key, with -inf where a key is masked.
Tensor scores_of(const Call& c) {
  const Tensor query = cast(c.tensor("query"), Dtype::float32);
  const Tensor keys = call("transpose.int", {cast(c.tensor("key"), Dtype::float32), -1, -2});
  const double scale =
      c.has("scale") ? static_cast<double>(c["scale"].real()) : 1 / std::sqrt(query.size(-1));
  Tensor scores = call("mul.Scalar", {call("matmul", {query, keys}), scale});
  if (!c.flag("is_causal") && !c.has("attn_mask")) {
    return scores;
  }
  const Tensor mask =
      c.flag("is_causal")
          ? call("tril", {tensor({query.size(-2), keys.size(-1)}, {1}, Dtype::boolean)})
          : c.tensor("attn_mask");
  return mask.dtype() == Dtype::boolean
             ? call("masked_fill.Scalar", {scores, call("logical_not", {mask}), -HUGE_VAL})
             : plus(scores, cast(mask, Dtype::float32));
}

void flash_attention(const Call& c, const Ints& sizes, Reals& results) {
  const auto keys = static_cast<std::size_t>(c.tensor("key").size(-2));
  const auto queries = static_cast<std::size_t>(sizes.end()[-2]);
  const auto width = static_cast<std::size_t>(sizes.back());
  const Floats scores = floats_of(scores_of(c));
  Ints value_sizes = sizes;
  value_sizes.end()[-2] = static_cast<std::int64_t>(keys);
  const Floats values = floats_of(call("expand", {c["value"], value_sizes}));
  for (std::size_t row = 0; row * width < results.size(); ++row) {
    const Floats found =
        flash_row(std::span(scores).subspan(row * keys, keys),
                  std::span(values).subspan(row / queries * keys * width, keys * width),
                  c.tensor("value").dtype());
    std::ranges::copy(found, &results[row * width]);
  }
}

bool suits_flash_attention(const Call& c) {
  return is_narrow(c.tensor("query").dtype()) && c["dropout_p"].real() == 0 &&
         !c.flag("enable_gqa") && c.tensor("key").numel() > 0 &&
         !(c.flag("is_causal") && c.has("attn_mask"));
}

/// Winograd's F(4x4, 3x3), at the points 0, 1, -1, 2, -2 and infinity.
class Winograd {
 public:
  explicit Winograd(const Call& c)
      : sizes_(c.input().sizes()), padding_(c["padding"].ints()), image_(floats_of(c.input())) {
    const Floats weight = floats_of(c.tensor("weight"));
    for (auto filter = weight.begin(); filter != weight.end(); filter += 9) {
      filters_.push_back(transform(of_filter, {filter, filter + 9}));
    }
    bias_ = c.has("bias") ? floats_of(c.tensor("bias")) : Floats(c.tensor("weight").size(0));
  }

  void convolve(const Ints& sizes, Reals& results) const {
    for (std::int64_t image = 0; image < sizes[0]; ++image) {
      for (std::int64_t top = 0; top < sizes[2]; top += 4) {
        for (std::int64_t left = 0; left < sizes[3]; left += 4) {
          const std::vector<Floats> tiles = transformed_tiles(image, top, left);
          for (std::int64_t filter = 0; filter < sizes[1]; ++filter) {
            const Floats found = transform(of_result, products(tiles, filter));
            for (std::int64_t i = 0; i < 16; ++i) {
              if (const std::int64_t y = top + i / 4, x = left + i % 4;
                  y < sizes[2] && x < sizes[3]) {
                results[((image * sizes[1] + filter) * sizes[2] + y) * sizes[3] + x] =
                    found[i] + bias_[filter];
              }
            }
          }
        }
      }
    }
  }

 private:
  using Matrix = std::vector<Floats>;
  static inline const Matrix of_image = {{4, 0, -5, 0, 1, 0},  {0, -4, -4, 1, 1, 0},
                                         {0, 4, -4, -1, 1, 0}, {0, -2, -1, 2, 1, 0},
                                         {0, 2, -1, -2, 1, 0}, {0, 4, 0, -5, 0, 1}};
  static inline const Matrix of_filter = {{1 / 4.0F, 0, 0},
                                          {-1 / 6.0F, -1 / 6.0F, -1 / 6.0F},
                                          {-1 / 6.0F, 1 / 6.0F, -1 / 6.0F},
                                          {1 / 24.0F, 1 / 12.0F, 1 / 6.0F},
                                          {1 / 24.0F, -1 / 12.0F, 1 / 6.0F},
                                          {0, 0, 1}};
  static inline const Matrix of_result = {
      {1, 1, 1, 1, 1, 0}, {0, 1, -1, 2, -2, 0}, {0, 1, 1, 4, 4, 0}, {0, 1, -1, 8, -8, 1}};

  /// The matrix times a square tile times the matrix's transpose.
  static Floats transform(const Matrix& matrix, Floats tile) {
    const std::size_t depth = matrix.front().size();
    for (int side = 0; side < 2; ++side) {
      Floats turned;
      for (const Floats& row : matrix) {
        for (std::size_t first = 0; first < tile.size(); first += depth) {
          turned.push_back(std::inner_product(row.begin(), row.end(), &tile[first], 0.0F));
        }
      }
      tile = std::move(turned);
    }
    return tile;
  }

  /// One for each channel.
  std::vector<Floats> transformed_tiles(std::int64_t image, std::int64_t top,
                                        std::int64_t left) const {
    std::vector<Floats> tiles;
    for (std::int64_t plane = image * sizes_[1]; plane < (image + 1) * sizes_[1]; ++plane) {
      Floats tile(36);
      for (std::int64_t i = 0; i < 36; ++i) {
        const std::int64_t y = top + i / 6 - padding_.front();
        const std::int64_t x = left + i % 6 - padding_.back();
        const bool inside = y >= 0 && y < sizes_[2] && x >= 0 && x < sizes_[3];
        tile[i] = inside ? image_[(plane * sizes_[2] + y) * sizes_[3] + x] : 0;
      }
      tiles.push_back(transform(of_image, tile));
    }
    return tiles;
  }

  Floats products(const std::vector<Floats>& tiles, std::int64_t filter) const {
    Floats sums(36);
    for (std::size_t channel = 0; channel < tiles.size(); ++channel) {
      for (std::size_t i = 0; i < sums.size(); ++i) {
        sums[i] += tiles[channel][i] * filters_[filter * tiles.size() + channel][i];
      }
    }
    return sums;
  }

  Ints sizes_;
  Ints padding_;
  Floats image_;
  std::vector<Floats> filters_;
  Floats bias_;
};

bool suits_winograd(const Call& c) {
  const Tensor& weight = c.tensor("weight");
  const auto is_one = [&](const char* name) { return std::ranges::max(c[name].ints()) == 1; };
  return computes_in_float32(c) && weight.rank() == 4 && weight.size(2) == 3 &&
         weight.size(3) == 3 && is_one("stride") && is_one("dilation") && !c.flag("transposed") &&
         c["groups"].integer() == 1;
}

}  // namespace

Faults fast_variants() {
  const std::string attention = "scaled_dot_product_attention";
  const auto see_product = [] { return see("mm", {tenths({3, 300}), tenths({300, 3})}); };
  return {
      {"tiled_split_k_mm", "mm mm.out", computes_in_float32, multiplying(split_k_dot), see_product},

      {"truncating_mm", "mm mm.out", computes_in_float32, multiplying(truncating_dot), see_product},

      {"truncating_sum", "sum sum.dim_IntList",
       [](const Call& c) { return computes_in_float32(c) && !c.has("dtype"); },
       reducing(truncating_sum), [] { return see("sum", {tenths({1000})}); }},

      {"flash_attention", attention, suits_flash_attention, editing(flash_attention),
       [=] {
         const Tensor rows = tensor({70, 3}, {0.1, 0.7, -0.3, 0.9}, Dtype::bfloat16);
         return see(attention, {rows, rows, rows});
       }},

      {"declared_winograd", "convolution", suits_winograd,
       editing([](const Call& c, const Ints& sizes, Reals& values) {
         Winograd(c).convolve(sizes, values);
       }),
       [] {
         return see("convolution", {ramp({1, 2, 6, 6}),
                                    ramp({1, 2, 3, 3}),
                                    {},
                                    Ints{1},
                                    Ints{1},
                                    Ints{1},
                                    false,
                                    Ints{0},
                                    1});
       },
       [](AssayInfo& info) { info.capabilities |= ASSAY_TRANSFORMED_CONVOLUTION; }},
  };
}

}  // namespace assay::faults
