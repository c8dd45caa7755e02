// Evenly spaced numbers.
#include <algorithm>
#include <array>

#include "assay/opinfo/call/fill.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/step.h"
#include "assay/opinfo/patterns/options.h"

namespace assay::opinfo {
namespace {

bool is_integer(const Scalar& value) { return is_exact(to_number(value).dtype); }

Scalar draw_start(Draw& draw) {
  if (draw.plan().hard_scalars && draw.maybe("far from zero")) {
    return draw.pick<Scalar>("far start", {(1L << 40) + 1, -(1L << 40) - 3, (1L << 53) + 1});
  }
  return is_exact(draw.dtype()) ? draw.pick<Scalar>("start", {1L, 0L, -3L, 100L})
                                : draw.pick<Scalar>("start", {1L, 0L, -3L, 100L, 2.5, -0.7});
}

Scalar draw_step(Draw& draw) {
  return is_exact(draw.dtype()) ? draw.pick<Scalar>("step", {2L, 1L, -1L, -7L})
                                : draw.pick<Scalar>("step", {2L, 1L, -1L, -7L, 0.5, 0.1, -0.25});
}

/// After `count` steps, or short of the last of them.
Scalar draw_end(Draw& draw, const Scalar& start, const Scalar& step, std::int64_t count) {
  const Wide stride = to_number(step).wide_re();
  const Wide shortfall = count > 0 && draw.maybe("ends within a step") ? stride / 2 : 0;
  const Wide end = to_number(start).wide_re() + count * stride -
                   (is_exact(draw.dtype()) ? std::trunc(shortfall) : shortfall);
  const bool whole = is_integer(start) && is_integer(step) && end == std::trunc(end);
  return whole ? Scalar(static_cast<std::int64_t>(end)) : Scalar(static_cast<double>(end));
}

void draw_arange(Draw& draw) {
  const Scalar start = draw.takes("start") ? draw_start(draw) : 0L;
  Scalar step = draw.takes("step") ? draw_step(draw) : 1L;
  const std::int64_t count = count_of(draw.shape(0, 1));
  Scalar end = draw_end(draw, start, step, draw.flaw("leads away from the end") ? -1 : count);
  if (draw.takes("step") && draw.flaw("step of 0")) {
    step = 0L;
  } else if (!is_exact(draw.dtype()) && draw.flaw("end is not finite")) {
    end = draw.random().coin() ? HUGE_VAL : double{NAN};
  }
  draw.set("start", start);
  draw.set("end", end);
  draw.set("step", step);
  const bool integers = is_integer(start) && is_integer(end) && is_integer(step);
  draw_tensor_options(draw, integers ? Dtype::int64 : Dtype::float32);
}

struct Progression {
  explicit Progression(const Arguments& arguments) {
    const std::array given = {arguments.get<Scalar>("start").value_or(0L),
                              *arguments.get<Scalar>("end"),
                              arguments.get<Scalar>("step").value_or(1L)};
    of_integers = std::ranges::all_of(given, is_integer);
    start = to_number(given[0]).wide_re();
    end = to_number(given[1]).wide_re();
    step = to_number(given[2]).wide_re();
  }

  bool of_integers;
  Wide start;
  Wide end;
  Wide step;
};

Meta arange_meta(const Arguments& arguments) {
  const auto [of_integers, start, end, step] = Progression(arguments);
  const Dtype dtype = requested_dtype(arguments, of_integers ? Dtype::int64 : Dtype::float32);
  // For an integer dtype, PyTorch truncates fractions before it counts the steps, or after.
  if (!is_floating(dtype) && !(of_integers && category(dtype) == Category::integer)) {
    return Meta::unspecified();
  }
  require(std::isfinite(start) && std::isfinite(end), "a bound is not finite");
  require(step > 0 || step < 0, "the step is 0");
  const Wide steps = (end - start) / step;
  if (dtype != Dtype::int64) {
    // The count is made in double, and must not hinge on how that rounds.
    const double rounded =
        (static_cast<double>(end) - static_cast<double>(start)) / static_cast<double>(step);
    specified_if(std::ceil(rounded) == std::ceil(steps));
  }
  require(steps >= 0, "the step leads away from the end");
  specified_if(steps < 0x1p32);
  Meta meta = Result{dtype, {static_cast<std::int64_t>(std::ceil(steps))}};
  meta.may_refuse = !format_of(dtype).spans(start) || !format_of(dtype).spans(end);
  return meta;
}

/// Kernels reach an element in two strides, to a vector's first lane and on from there. So this is
/// a sum of three terms, which is exact if all are multiples of the last place of their total, and
/// is otherwise rounded six times: the start, the step, both products and both sums (rules 3, 6).
Number element(Dtype dtype, Wide start, Wide step, std::int64_t index) {
  const Wide value = start + index * step;
  if (is_exact(dtype)) {
    return cast(exactly(Dtype::int64, static_cast<std::int64_t>(value)), dtype);
  }
  const Wide reach = std::abs(start) + std::abs(index * step);
  const double unit = ulp(dtype, static_cast<double>(reach));
  const auto is_multiple = [unit](Wide term) { return term / unit == std::rint(term / unit); };
  const double radius = is_multiple(start) && is_multiple(step) ? 0 : 3 * unit;
  return open_if(reach > format_of(dtype).max,
                 number_of(dtype, Ball<Wide>{value, 0, radius, true}));
}

Expected arange(const Arguments& arguments, const Meta& meta) {
  return generate(meta.dtype(), meta.sizes(),
                  [dtype = meta.dtype(), given = Progression(arguments)](std::int64_t i) {
                    return element(dtype, given.start, given.step, i);
                  });
}

}  // namespace

std::vector<OpInfo> arange_families() {
  return {{.family = "arange", .draw = draw_arange, .meta = arange_meta, .eval = arange}};
}

}  // namespace assay::opinfo
