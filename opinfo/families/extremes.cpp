// Reductions that one element decides: extremes, their places, any and all.
#include <algorithm>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

/// Other fills repeat, so that the deciding element would never lie far into a long dimension.
void draw_decided_by(Draw& draw, std::int64_t usual, std::int64_t deciding) {
  TensorSpec self = draw_reduction(draw);
  if (!draw.plan().gradients && !draw.plan().each_special && draw.maybe("one element decides")) {
    self.fill = {Values::lone, {usual, deciding}};
    draw.set("self", self);
  }
}

void draw_greatest(Draw& draw) { draw_decided_by(draw, 0, 3); }
void draw_least(Draw& draw) { draw_decided_by(draw, 3, 0); }

bool may_tie(const Number& x, const Number& y) {
  return (x.is_nan() && y.is_nan()) || compare(x, y) == 0 || distance(x, y) <= x.radius + y.radius;
}

/// The gradient goes to the element that the index names.
Number first_value(const Sequence& members, Extreme extreme) {
  return with_any_zero_sign(members[place_of_extreme(members, extreme)]);
}

/// PyTorch documents the first of equal values, but not which of several NaNs. Values that a
/// backend may flush to zero may or may not be equal.
Number first_place(const Sequence& members, Extreme extreme) {
  const std::int64_t place = place_of_extreme(members, extreme);
  const Number best = members[place];
  bool contested = false;
  members.for_each_distinct([&](const Number& rival, Occurrences at) {
    const bool uncertain = best.is_nan() || best.radius > 0 || rival.radius > 0;
    contested |= uncertain && (at.first != place || at.count > 1) && may_tie(best, rival);
  });
  return open_if(contested, exactly(Dtype::int64, place));
}

Array for_each_group(Dtype dtype, const Arguments& arguments,
                     Number (*decide)(const Sequence&, Extreme), Extreme extreme) {
  return reduce_as_named(dtype, arguments.tensor("self"), arguments,
                         [=](const Sequence& members) { return decide(members, extreme); });
}

/// The places of the extremes, after any results that `expected` has.
Expected with_places(Expected expected, const Arguments& arguments, Extreme extreme) {
  const Operand& self = arguments.tensor("self");
  const Array places =
      expected.results.emplace_back(for_each_group(Dtype::int64, arguments, first_place, extreme));
  // What must hold of a place that is left open.
  expected.verify = [places, groups = Grouped(self, named_groups(arguments, self.sizes))](
                        std::span<const Array> got) {
    if (!any_element(places, &Number::is_open)) {
      return;
    }
    for (std::int64_t group = 0, count = places.count(); group < count; ++group) {
      const Sequence members = groups[group];
      const std::int64_t place = got.back()[group].integer();
      if (place < 0 || place >= members.size() ||
          !may_tie(members[place], members[places[group].integer()])) {
        throw Violation("the index " + std::to_string(place) + " is not that of an extreme");
      }
    }
  };
  return expected;
}

Meta extremes_meta(Dtype dtype, const Arguments& arguments) {
  const Groups groups = named_groups(arguments, arguments.tensor("self").sizes);
  return groups.length() > 0 ? reduction_meta(dtype, groups, arguments)
                             : Meta::invalid("an empty dimension has no extreme");
}

/// With one `dim`, the places come too.
Meta values_meta(const Arguments& arguments) {
  Meta meta = extremes_meta(arguments.tensor("self").dtype, arguments);
  if (meta.is_valid() && arguments.get<Scalar>("dim")) {
    meta.results.push_back({Dtype::int64, meta.sizes()});
    meta.has_joint_rule = true;
  }
  return meta;
}

template <Extreme Which>
Expected extreme_values(const Arguments& arguments, const Meta& meta) {
  if (meta.results.size() == 1) {
    return for_each_group(meta.dtype(), arguments, extreme_of, Which);
  }
  return with_places(for_each_group(meta.dtype(), arguments, first_value, Which), arguments, Which);
}

Meta places_meta(const Arguments& arguments) {
  Meta meta = extremes_meta(Dtype::int64, arguments);
  meta.gives_indices = meta.has_joint_rule = true;
  return meta;
}

template <Extreme Which>
Expected extreme_places(const Arguments& arguments, const Meta&) {
  return with_places({}, arguments, Which);
}

/// Unlike in the other reductions, an empty list of dimensions means none of them.
Groups groups_of_truths(const Arguments& arguments) {
  const Shape& sizes = arguments.tensor("self").sizes;
  return arguments.get<Shape>("dim") == Shape{} ? Groups(sizes, {})
                                                : named_groups(arguments, sizes);
}

Meta truth_meta(const Arguments& arguments) {
  const bool bytes = arguments.tensor("self").dtype == Dtype::uint8;
  return reduction_meta(bytes ? Dtype::uint8 : Dtype::boolean, groups_of_truths(arguments),
                        arguments);
}

/// `any` is decided by a true element, and `all` by a false one.
template <bool Deciding>
Expected truth(const Arguments& arguments, const Meta& meta) {
  const auto decide = [dtype = meta.dtype()](const Sequence& truths) {
    bool decided = false;
    bool open = false;
    truths.for_each_distinct([&](const Number& x, Occurrences) {
      open |= x.is_open();
      decided |= !x.is_open() && (x.re != 0) == Deciding;
    });
    return open_if(open && !decided, exactly(dtype, decided == Deciding));
  };
  return reduce(meta.dtype(), cast(arguments.tensor("self"), Dtype::boolean),
                groups_of_truths(arguments), arguments.flag("keepdim"), decide);
}

}  // namespace

std::vector<OpInfo> extremes_families() {
  using enum Extreme;
  return {
      {.family = "amax",
       .dtypes = dtypes::ordered,
       .draw = draw_greatest,
       .meta = values_meta,
       .eval = extreme_values<greatest>,
       .dimensions = line_dimensions},
      {.family = "amin",
       .dtypes = dtypes::ordered,
       .draw = draw_least,
       .meta = values_meta,
       .eval = extreme_values<least>,
       .dimensions = line_dimensions},
      {.family = "max",
       .dtypes = dtypes::ordered,
       .draw = draw_greatest,
       .meta = values_meta,
       .eval = extreme_values<greatest>,
       .dimensions = line_dimensions,
       .borrowed = {{"max.other", "maximum"}, {"max.out", "maximum"}}},
      {.family = "min",
       .dtypes = dtypes::ordered,
       .draw = draw_least,
       .meta = values_meta,
       .eval = extreme_values<least>,
       .dimensions = line_dimensions,
       .borrowed = {{"min.other", "minimum"}, {"min.out", "minimum"}}},
      {.family = "argmax",
       .dtypes = dtypes::real_numbers,
       .draw = draw_greatest,
       .meta = places_meta,
       .eval = extreme_places<greatest>,
       .dimensions = line_dimensions},
      {.family = "argmin",
       .dtypes = dtypes::real_numbers,
       .draw = draw_least,
       .meta = places_meta,
       .eval = extreme_places<least>,
       .dimensions = line_dimensions},
      {.family = "any",
       .draw = draw_greatest,
       .meta = truth_meta,
       .eval = truth<true>,
       .dimensions = line_dimensions},
      {.family = "all",
       .draw = draw_least,
       .meta = truth_meta,
       .eval = truth<false>,
       .dimensions = line_dimensions},
  };
}

}  // namespace assay::opinfo
