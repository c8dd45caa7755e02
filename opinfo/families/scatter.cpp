// Operators that write, add or otherwise combine values at indices along one dimension.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/options.h"
#include "assay/opinfo/patterns/reductions.h"
#include "assay/opinfo/patterns/scatters.h"

namespace assay::opinfo {
namespace {

const std::vector<std::string_view> reductions = {"sum", "prod", "mean", "amax", "amin"};

void draw_reduce_word(Draw& draw) {
  if (!draw.takes("reduce")) {
    return;
  }
  const std::vector<std::string_view>& words = draw.info().words;
  draw.set("reduce", std::string(draw.flaw("unknown reduction")
                                     ? "median"
                                     : words[draw.choose("reduce", words.size())]));
}

void draw_scatter(Draw& draw) {
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  Shape source = draw_element_index(draw, sizes);
  draw_reduce_word(draw);
  draw.flag("include_self");
  if (draw.takes("value")) {
    draw.operand("value", {});
    return;
  }
  if (!source.empty() && source.back() > 0 && draw.flaw("src smaller than index")) {
    --source.back();
  } else if (!source.empty() && !draw.plan().gradients && draw.maybe("larger src")) {
    // PyTorch documents a derivative only for a source of the index's shape.
    std::ranges::min_element(source)[0] += 1;
    source.back() += draw.random().below(2);
  }
  draw.tensor("src", source);
}

Selection selection_of(const Arguments& arguments) {
  return select_elements(arguments.tensor("self").sizes, arguments.integer("dim"),
                         arguments.tensor("index"));
}

/// Checks the arguments that every scatter has.
Meta scatter_add_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Shape needed = at_least_a_vector(selection_of(arguments).sizes);
  Meta meta = like(self);
  if (arguments.has("value")) {
    meta.may_refuse = !can_hold(self.dtype, arguments.operand("value"));
    return meta;
  }
  const Operand& source = arguments.tensor("src");
  if (source.dtype != self.dtype) {
    return Meta::invalid("src has another dtype than self");
  }
  const bool covers =
      std::ranges::equal(needed, at_least_a_vector(source.sizes), std::less_equal());
  specified_if(covers || count_of(needed) > 0);
  require(covers, "src has another rank than index, or is smaller");
  return meta;
}

/// One for each index.
Array values_of(const Arguments& arguments) {
  const Shape needed = at_least_a_vector(arguments.tensor("index").sizes);
  if (arguments.has("value")) {
    return constant_array(needed, cast(arguments.number("value"), arguments.tensor("self").dtype));
  }
  const Operand& source = arguments.tensor("src");
  return select(source, {needed, contiguous_strides(at_least_a_vector(source.sizes))});
}

Array combined(const Arguments& arguments, Combination combination, bool include_self = true) {
  return combine(arguments.tensor("self"), selection_of(arguments), values_of(arguments),
                 std::move(combination), include_self);
}

Meta scatter_meta(const Arguments& arguments) {
  Meta meta = scatter_add_meta(arguments);
  if (arguments.has("reduce") && meta.is_valid()) {
    const std::string_view word = arguments.word("reduce");
    require(word == "add" || word == "multiply", "reduce is neither add nor multiply");
    specified_if(word == "add" || !is_complex(meta.dtype()));
  }
  meta.has_joint_rule = !arguments.has("reduce") && !arguments.has("value");
  return meta;
}

Expected scatter(const Arguments& arguments, const Meta&) {
  if (const std::string_view word = arguments.word("reduce"); !word.empty()) {
    return combined(arguments, word == "add" ? scattered_sum : scattered_product);
  }
  if (arguments.has("value")) {
    return combined(arguments, [](const Sequence& terms) { return terms[0]; }, false);
  }
  return overwrite(arguments.tensor("self"), selection_of(arguments), values_of(arguments));
}

Expected scatter_add(const Arguments& arguments, const Meta&) {
  return combined(arguments, scattered_sum);
}

Meta scatter_reduce_meta(const Arguments& arguments) {
  const std::string_view word = arguments.word("reduce");
  specified_if(word != "mean" || arguments.tensor("self").dtype != Dtype::boolean);
  specified_if(word != "max" && word != "min");  // Undocumented synonyms.
  Meta meta = scatter_add_meta(arguments);
  require(!meta.is_valid() || std::ranges::count(reductions, word) > 0,
          "reduce names no reduction");
  return meta;
}

Expected scatter_reduce(const Arguments& arguments, const Meta&) {
  const std::string_view word = arguments.word("reduce");
  const bool include_self = arguments.flag("include_self");
  if (word == "amax" || word == "amin") {
    const Extreme extreme = word == "amax" ? Extreme::greatest : Extreme::least;
    return combined(
        arguments, [extreme](const Sequence& terms) { return extreme_of(terms, extreme); },
        include_self);
  }
  return combined(arguments,
                  word == "sum"    ? scattered_sum
                  : word == "prod" ? scattered_product
                                   : scattered_mean,
                  include_self);
}

void draw_index_add(Draw& draw) {
  const Shape sizes = draw.shape();
  draw.tensor("self", sizes);
  Shape source = draw_slice_index(draw, sizes);
  if (!source.empty() && draw.flaw("source of another shape")) {
    ++source[draw.random().below(source.size())];
  }
  draw.tensor("source", source);
  draw.coefficient("alpha", draw.dtype());
}

Meta index_add_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Operand& source = arguments.tensor("source");
  const Operand& alpha = arguments.operand("alpha");
  const Selection selection =
      select_along(self.sizes, arguments.integer("dim"), arguments.tensor("index"));
  require(source.dtype == self.dtype, "source has another dtype than self");
  require(source.sizes == selection.sizes, "source does not have one slice of self per index");
  // PyTorch converts an alpha of a higher category on some paths, and refuses it on others.
  specified_if(category(alpha.dtype) <= std::max(category(self.dtype), Category::integer));
  Meta meta = like(self);
  meta.may_refuse = !can_hold(self.dtype, alpha);
  return meta;
}

Expected index_add(const Arguments& arguments, const Meta& meta) {
  const auto scaled = [alpha = cast(arguments.number("alpha"), meta.dtype())](const Number& x) {
    return alpha * x;
  };
  return combine(arguments.tensor("self"),
                 select_along(meta.sizes(), arguments.integer("dim"), arguments.tensor("index")),
                 map(meta.dtype(), arguments.tensor("source"), scaled), scattered_sum);
}

}  // namespace

std::vector<OpInfo> scatter_families() {
  return {
      {.family = "scatter",
       .draw = draw_scatter,
       .meta = scatter_meta,
       .eval = scatter,
       .dimensions = indexed_dimensions,
       .roles = {index_into("N", "index")},
       .without_gradient = {"scatter.reduce", "scatter.value_reduce", "scatter_.reduce",
                            "scatter_.value_reduce"},
       .words = {"add", "multiply"}},
      {.family = "scatter_add",
       .draw = draw_scatter,
       .meta = scatter_add_meta,
       .eval = scatter_add,
       .dimensions = indexed_dimensions,
       .roles = {index_into("N", "index")},
       .accumulates = true},
      {.family = "scatter_reduce",
       .dtypes = dtypes::ordered,
       .draw = draw_scatter,
       .meta = scatter_reduce_meta,
       .eval = scatter_reduce,
       .dimensions = indexed_dimensions,
       .roles = {index_into("N", "index")},
       .accumulates = true,
       .words = reductions},
      {.family = "index_add",
       .draw = draw_index_add,
       .meta = index_add_meta,
       .eval = index_add,
       .dimensions = indexed_dimensions,
       .roles = {index_into("N", "index")},
       .accumulates = true},
  };
}

}  // namespace assay::opinfo
