// Scaled dot-product attention.
#include <fmt/core.h>

#include <algorithm>

#include "assay/opinfo/array/memo.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/elementary.h"
#include "assay/opinfo/number/sum.h"
#include "assay/opinfo/patterns/layers.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

Shape matrices(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.insert(batch.end(), {rows, columns});
  return batch;
}

Shape batch_of(const Shape& sizes) { return {sizes.begin(), sizes.end() - 2}; }

struct Extents {
  Shape batch;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t width;
  std::int64_t value_width;
};

constexpr std::int64_t least_fused_width = 8;

/// Fused kernels take [batch, heads, length, width] with one width, and broadcast only the mask.
/// Anything else goes to a composite of other operators, which small calls test well enough.
bool suits_fused_kernels(const Draw& draw) { return draw.plan().growth != Growth::none; }

/// The drawn shape gives the batch and two of the extents. The others are short.
Extents draw_extents(Draw& draw) {
  enum Roles : std::uint8_t { queries_by_width, queries_by_keys, keys_by_width, keys_by_queries };
  const bool fused = suits_fused_kernels(draw);
  const Shape sizes =
      !fused && draw.maybe("any rank") ? draw_layer_shape(draw, 2) : draw_layer_shape(draw, 4, 4);
  std::int64_t first = sizes.end()[-2];
  std::int64_t second = sizes.back();
  if (draw.plan().along_length && first < second) {
    std::swap(first, second);
  }
  const bool large = count_of(sizes) > (draw.plan().gradients ? 12 : 4096);
  const std::int64_t other =
      draw.random().between(large ? 1 : 2, large || draw.plan().gradients ? 2 : 4);
  const std::size_t roles = fused ? std::size_t{queries_by_width} : draw.choose("roles", 4);
  Extents extents = {batch_of(sizes), first, other, second};
  if (roles == keys_by_width) {
    std::swap(extents.queries, extents.keys);
  } else if (roles != queries_by_width) {
    std::swap(extents.keys, extents.width);
  }
  if (roles == keys_by_queries) {
    std::swap(extents.queries, extents.keys);
  }
  extents.width = fused ? least_fused_width : extents.width;
  // Latent attention has narrower values.
  const bool own_width = fused ? draw.random().below(6) == 0 : draw.maybe("own value width");
  extents.value_width = own_width ? extents.width % 3 + 1 : extents.width;
  return extents;
}

/// One for every score, one for all heads, one for the whole batch, or one of padded keys.
Shape draw_model_mask(Draw& draw, const Shape& scores) {
  const std::int64_t batch = scores.front();
  const std::int64_t queries = scores[2];
  const std::int64_t keys = scores.back();
  return draw.pick<Shape>(
      "mask shape", {scores, {batch, 1, queries, keys}, {queries, keys}, {batch, 1, 1, keys}});
}

void draw_mask(Draw& draw, const Shape& scores) {
  enum Kind : std::uint8_t { none, causal, boolean, additive, excluding };
  const std::size_t kind = draw.choose("mask", 5);
  draw.set("is_causal", Scalar(kind == causal));
  if (kind <= causal) {
    return;
  }
  Shape sizes = suits_fused_kernels(draw) ? draw_model_mask(draw, scores)
                                          : draw.broadcastable("mask", scores);
  if (!sizes.empty() && draw.flaw("mask does not broadcast")) {
    sizes.back() = scores.back() + 2;
  }
  const Dtype dtype = draw.flaw("mask of another dtype") ? unrelated_dtype(draw.dtype())
                      : kind == boolean                  ? Dtype::boolean
                      : draw.dtype() != Dtype::float32 && draw.maybe("float32 mask")
                          ? Dtype::float32
                          : draw.dtype();
  if (kind == excluding) {
    // In runs that cover some short rows entirely.
    draw.auxiliary("attn_mask", sizes, dtype,
                   {Values::listed, {0.0, -HUGE_VAL, 1.5, -HUGE_VAL, -HUGE_VAL, -HUGE_VAL, -2.0}});
  } else {
    draw.tensor("attn_mask", sizes, dtype);
  }
}

/// Each element of the result is then the weight of a few keys. No terms cancel, so a key that is
/// lost shows even in bfloat16.
void make_values_sparse(Draw& draw) {
  // A prime below 64, so that each key of a usual width has a 1.
  constexpr int period = 61;
  TensorSpec value = std::get<TensorSpec>(draw.argument("value"));
  value.fill = {Values::listed, std::vector<Scalar>(period, 0L)};
  value.fill.numbers.front() = 1L;
  draw.set("value", std::move(value));
}

void draw_usual_layouts(Draw& draw, bool has_own_keys) {
  enum Idiom : std::uint8_t { none, heads_within_tokens, one_head_expanded };
  const std::size_t idiom = draw.idiom("usual layouts", has_own_keys ? 2 : 1);
  if (idiom == heads_within_tokens) {
    for (const std::string_view name : {"query", "key", "value"}) {
      draw.transpose_at(name, -3);
    }
  } else if (idiom == one_head_expanded) {
    draw.expand_along("key", -3);
    draw.expand_along("value", -3);
  }
}

void draw_attention(Draw& draw) {
  enum Sharing : std::uint8_t { none, grouped, broadcast_keys };
  Extents extents = draw_extents(draw);
  const std::size_t sharing = draw.choose("shared keys", extents.batch.empty()       ? 1
                                                         : suits_fused_kernels(draw) ? 2
                                                                                     : 3);
  Shape shared =
      sharing == broadcast_keys ? draw.broadcastable("keys", extents.batch) : extents.batch;
  if (sharing == grouped) {
    std::int64_t& heads = extents.batch.back();
    shared.back() = heads <= 3 ? 2 : heads / 2;
    const std::int64_t group = suits_fused_kernels(draw) && draw.random().below(4) == 0 ? 4 : 2;
    heads = group * shared.back() + (draw.flaw("heads do not divide") ? 1 : 0);
    draw.set("enable_gqa", Scalar(true));
  }
  const Dtype dtype = draw.dtype();
  draw.tensor("query", matrices(extents.batch, extents.queries, extents.width), dtype);
  draw.tensor("key",
              matrices(shared, extents.keys, extents.width + (draw.flaw("widths differ") ? 1 : 0)),
              draw.flaw("dtypes differ") ? unrelated_dtype(dtype) : dtype);
  draw.tensor(
      "value",
      matrices(shared, extents.keys + (draw.flaw("lengths differ") ? 1 : 0), extents.value_width),
      dtype);
  if (draw.will_have_real_sizes() && draw.maybe("sparse values")) {
    make_values_sparse(draw);
  }
  draw_usual_layouts(draw, sharing == none);
  draw_mask(draw, matrices(extents.batch, extents.queries, extents.keys));
  const Growth growth = draw.plan().growth;
  if (draw.maybe("scale")) {
    // Over a real width, a large scale would leave no digit of a half type's weights certain, and 0
    // would hide the scores.
    draw.set("scale",
             Scalar(growth == Growth::none ? draw.pick("scale value", {0.3, 1.0, -0.5, 0.0})
                                           : draw.pick("scale value", {0.0375, 0.125, -0.0625})));
  }
  if (draw.flaw("dropout_p above 1")) {
    draw.set("dropout_p", Scalar(1.5));
  } else if (!draw.plan().gradients && !draw.plan().flawed &&
             (growth == Growth::none || growth == Growth::models) && draw.random().below(8) == 0) {
    // Not crossed with every other choice, since it hides much of what those would show.
    draw.set("dropout_p", Scalar(draw.random().among(std::array{0.25, 0.25, 0.875, 1.0})));
    if (growth == Growth::none && extents.keys <= 8 && draw.random().below(4) > 0) {
      Fill identity = {Values::listed, std::vector<Scalar>(extents.keys + 1, 0.0)};
      identity.numbers.front() = 1.0;
      draw.auxiliary("value", matrices(Shape(shared.size(), 1), extents.keys, extents.keys), dtype,
                     identity);
    }
  }
}

/// The batch of keys or values, once each head is repeated for the heads of queries that share it.
Shape shared_batch(const Array& shared, const Array& query, bool grouped) {
  Shape batch = batch_of(shared.sizes);
  if (grouped) {
    specified_if(shared.rank() >= 3 && query.rank() >= 3);
    const std::int64_t heads = query.sizes.end()[-3];
    specified_if(batch.back() > 0 && heads > 0);
    require(heads % batch.back() == 0, "the heads of key or value do not divide those of query");
    batch.back() = heads;
  }
  return batch;
}

Extents checked_extents(const Arguments& arguments) {
  const Operand& query = arguments.tensor("query");
  const Operand& key = arguments.tensor("key");
  const Operand& value = arguments.tensor("value");
  require(query.dtype == key.dtype && query.dtype == value.dtype, "the operands differ in dtype");
  require(std::min({query.rank(), key.rank(), value.rank()}) >= 2, "an operand is no matrix");
  require(query.sizes.back() == key.sizes.back(), "query and key differ in width");
  require(key.sizes.end()[-2] == value.sizes.end()[-2], "key and value differ in length");
  const Shape key_batch = shared_batch(key, query, arguments.flag("enable_gqa"));
  const Shape value_batch = shared_batch(value, query, arguments.flag("enable_gqa"));
  Extents extents = {broadcast(batch_of(query.sizes), key_batch), query.sizes.end()[-2],
                     key.sizes.end()[-2], key.sizes.back(), value.sizes.back()};
  // Masks and dropout have the batch of the scores, so a larger one would mean other things.
  specified_if(broadcast(extents.batch, value_batch) == extents.batch);
  if (arguments.has("attn_mask")) {
    const Operand& mask = arguments.tensor("attn_mask");
    require_broadcast_to(mask.sizes, matrices(extents.batch, extents.queries, extents.keys));
    require(
        mask.dtype == Dtype::boolean || mask.dtype == Dtype::float32 || mask.dtype == query.dtype,
        "attn_mask is neither bool, float32 nor of the query's dtype");
  }
  return extents;
}

Meta attention_meta(const Arguments& arguments) {
  Extents extents;
  try {
    extents = checked_extents(arguments);
  } catch (const Invalid&) {
    // PyTorch may not look closely at a call without work.
    for (const std::string_view name : {"query", "key", "value"}) {
      specified_if(arguments.tensor(name).count() > 0);
    }
    throw;
  }
  const auto& [batch, queries, keys, width, value_width] = extents;
  Meta meta(Result{.dtype = arguments.tensor("query").dtype,
                   .sizes = matrices(batch, queries, value_width),
                   .any_strides = true},
            {.terms = keys * (1 + width / std::max(value_width, 1L)), .line = value_width});
  const double dropout = arguments.real("dropout_p");
  specified_if(dropout >= 0 &&
               (dropout <= 1 || (count_of(meta.sizes()) > 0 && keys > 0 && width > 0)));
  require(dropout <= 1, "dropout_p is more than 1");
  // PyTorch documents the two together as an error, and some of its kernels apply both.
  meta.may_refuse = arguments.flag("is_causal") && arguments.has("attn_mask");
  meta.has_joint_rule = dropout > 0 && dropout < 1;
  return meta;
}

/// An operand for the whole batch. Consecutive heads of queries may share one of keys or values.
Array in_batch(const Arguments& arguments, std::string_view name, const Shape& batch) {
  const Operand& operand = arguments.tensor(name);
  const std::int64_t rows = operand.sizes.end()[-2];
  const std::int64_t columns = operand.sizes.back();
  Array matrix = moderate(operand, 3);
  if (arguments.flag("enable_gqa")) {
    const Shape own = batch_of(operand.sizes);
    const std::int64_t repeats = arguments.tensor("query").sizes.end()[-3] / own.back();
    matrix = expand(matrix.reshaped(matrices(own, 1, rows * columns)),
                    matrices(own, repeats, rows * columns))
                 .reshaped(matrices(shared_batch(operand, arguments.tensor("query"), true), rows,
                                    columns));
  }
  return expand(matrix, matrices(batch, rows, columns));
}

class Attention {
 public:
  explicit Attention(const Arguments& arguments)
      : extents(checked_extents(arguments)),
        value(in_batch(arguments, "value", extents.batch)),
        query_rows_(factors_along(in_batch(arguments, "query", extents.batch), -1)),
        key_rows_(factors_along(in_batch(arguments, "key", extents.batch), -1)),
        causal_(arguments.flag("is_causal")),
        scale_(constant(value.dtype, arguments.has("scale")
                                         ? arguments.real("scale")
                                         : 1 / std::sqrt(std::max<Wide>(extents.width, 1)))) {
    if (arguments.has("attn_mask")) {
      mask_ = expand(arguments.tensor("attn_mask"),
                     matrices(extents.batch, extents.queries, extents.keys));
    }
  }

  /// For one query, counted across the batch: the softmax of its scores, or zeros if every key is
  /// masked. An excluded key has a weight of exactly 0.
  std::vector<Number> weights(std::int64_t row) const {
    const Dtype dtype = value.dtype;
    const Number zero = exactly(dtype, 0);
    std::vector<Number> scores(extents.keys, zero);
    if (mask_.exists()) {
      mask_.read({row * extents.keys}, scores);
    }
    bool attends = false;
    for (std::int64_t s = 0; s < extents.keys; ++s) {
      const Number plain =
          score(query_rows_(row), key_rows_(row / extents.queries * extents.keys + s));
      const Number entry = scores[s];
      const bool additive = entry.dtype != Dtype::boolean;
      if ((causal_ && s > row % extents.queries) || entry.re == (additive ? -HUGE_VAL : 0)) {
        // A kernel may skip the key, or add -inf to its score.
        scores[s] =
            plain.is_finite() && !plain.is_open() ? exactly(dtype, -HUGE_VAL) : left_open(zero);
        attends = attends || scores[s].is_open();
      } else {
        scores[s] = round_operand(mask_.exists() && additive ? plain + cast(entry, dtype) : plain);
        attends = true;
      }
    }
    return attends ? softmax_of(std::move(scores)) : std::vector(extents.keys, zero);
  }

  Extents extents;
  Array value;

 private:
  Number score(const Factors& query, const Factors& key) const {
    Sum sum(value.dtype);
    sum.add_products(query, key);
    // The scale may go into either factor first, or its root into both, which rounds each term.
    const double roundings = is_half(value.dtype) ? 1 : 4;
    return widened(sum.total(), roundings * format_of(value.dtype).epsilon * sum.magnitudes()) *
           scale_;
  }

  FactorsByIndex query_rows_;
  FactorsByIndex key_rows_;
  Array mask_;
  bool causal_;
  Number scale_;
};

/// One element of the result. Under dropout it lies between the sums of the terms of either sign.
Number attend(const Factors& weights, const Factors& values, Dtype dtype, double dropout) {
  std::array sums = {Sum(dtype), Sum(dtype)};
  if (dropout == 0 && values.is_plain()) {
    sums[0].add_products(weights, values);
    return sums[0].total();
  }
  for (std::size_t s = 0; s < weights.size(); ++s) {
    const bool skippable = weights[s].re == 0 || dropout > 0;
    sums[dropout > 0 && values[s].re > 0 ? 1 : 0].add_product(
        weights[s], skippable && values[s].is_nan() ? left_open(exactly(dtype, 0)) : values[s]);
  }
  if (dropout == 0) {
    return sums[0].total();
  }
  const Number factor = constant(dtype, dropout == 1 ? 0 : 1 / (1 - dropout));
  const Number low = round_operand(sums[0].total() * factor);
  const Number high = round_operand(sums[1].total() * factor);
  const bool known = low.is_finite() && high.is_finite() && !low.is_open() && !high.is_open();
  return known ? with_any_zero_sign(
                     between(dtype, low.wide_re() - low.radius, high.wide_re() + high.radius))
               : left_open(low);
}

bool is_identity(const Array& value) {
  const std::int64_t side = value.sizes.back();
  bool identity = value.sizes.end()[-2] == side;
  for (std::int64_t i = 0; identity && i < value.count(); ++i) {
    identity = value[i].re == (i / side % side == i % side ? 1 : 0);
  }
  return identity;
}

/// If the values are identity matrices, the result is the weights after dropout. Each must be 0 or
/// scaled up, and the share of zeros is held to Hoeffding's bound for a chance of 10^-12.
void verify_dropout(const Attention& attention, double dropout, const Array& got) {
  const std::int64_t keys = attention.extents.keys;
  const Number factor = constant(got.dtype, 1 / (1 - dropout));
  const SeveralSteps charge;
  double trials = 0;
  double dropped = 0;
  for (std::int64_t row = 0; row * keys < got.count(); ++row) {
    const std::vector<Number> weights = attention.weights(row);
    for (std::int64_t s = 0; s < keys; ++s) {
      const Number kept = weights[s] * factor;
      const Number found = got[row * keys + s];
      if (kept.is_finite() && found.re != 0 && !accepts(kept, found)) {
        throw Violation(fmt::format("dropout left a weight at {}, not 0 or {}", found.re, kept.re));
      }
      if (kept.is_finite() && !accepts(kept, exactly(got.dtype, 0))) {
        trials += 1;
        dropped += found.re == 0 ? 1 : 0;
      }
    }
  }
  if (std::abs(dropped - dropout * trials) > std::sqrt(trials * std::log(2e12) / 2)) {
    throw Violation(fmt::format("dropout_p is {}, but {} of {} weights were dropped", dropout,
                                dropped, trials));
  }
}

Expected scaled_dot_product_attention(const Arguments& arguments, const Meta& meta) {
  const Attention attention(arguments);
  const double dropout = arguments.real("dropout_p");
  const std::int64_t columns = attention.extents.value_width;
  const auto result_row =
      memoized([=, value_columns = factors_along(attention.value, -2)](std::int64_t row) {
        const SeveralSteps charge;
        const Factors weights(attention.weights(row));
        std::vector<Number> elements(columns);
        for (std::int64_t column = 0; column < columns; ++column) {
          const Factors& values = value_columns(row / attention.extents.queries * columns + column);
          elements[column] = attend(weights, values, attention.value.dtype, dropout);
        }
        return elements;
      });
  Expected expected = by_lines(meta.dtype(), meta.sizes(), columns, result_row);
  if (meta.has_joint_rule) {
    expected.verify = [=](std::span<const Array> got) {
      if (is_identity(attention.value)) {
        verify_dropout(attention, dropout, got.front());
      }
    };
  }
  return expected;
}

void attention_dimensions(Sites& sites) {
  const Arguments& arguments = sites.arguments();
  sites.name({"query"}, "batch heads queries width");
  sites.name({"key"}, "batch heads keys width");
  // Values that are as wide as the keys stay so when the width changes.
  sites.name({"value"}, "batch heads keys width");
  sites.name({"value"}, "value_width");
  sites.name({"attn_mask"}, "batch heads queries keys");
  sites.tile(Tiling::batch, "batch heads");
  sites.models = {{"batch=1 heads=4 queries=64 keys=64 width=64 value_width=48",
                   "batch=2 heads=2 queries=129 keys=129 width=64 value_width=48",
                   "batch=2 heads=2 queries=32 keys=77 width=80 value_width=64",
                   "batch=1 heads=2 queries=72 keys=40 width=96 value_width=64",
                   "batch=1 heads=4 queries=1 keys=1031 width=128 value_width=64",
                   "batch=1 heads=2 queries=4 keys=1100 width=64 value_width=48",
                   "batch=1 heads=2 queries=160 keys=200 width=128 value_width=64",
                   "batch=1 heads=2 queries=17 keys=64 width=160 value_width=128",
                   "batch=1 heads=2 queries=130 keys=131 width=256 value_width=128"},
                  "attn_mask",
                  "keys"};
  for (const std::string_view shared : {"key", "value"}) {
    if (arguments.flag("enable_gqa")) {
      const std::int64_t heads = arguments.tensor("query").sizes.end()[-3];
      const std::int64_t fewer = arguments.tensor(shared).sizes.end()[-3];
      if (fewer > 0 && fewer < heads) {
        sites.follow("heads", shared, -3, 1, heads / fewer);
      }
    }
  }
}

}  // namespace

std::vector<OpInfo> attention_families() {
  return {{
      .family = "scaled_dot_product_attention",
      .dtypes = dtypes::floating,
      .draw = draw_attention,
      .meta = attention_meta,
      .eval = scaled_dot_product_attention,
      .dimensions = attention_dimensions,
      .effort = 40,
      .accumulates = true,
      .matrix_product = true,
  }};
}

}  // namespace assay::opinfo
