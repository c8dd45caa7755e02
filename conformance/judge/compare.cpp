#include "assay/conformance/judge/compare.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "assay/opinfo/fill.h"
#include "assay/opinfo/oracle/arguments.h"

namespace assay::conformance {
namespace {

using namespace opinfo;

constexpr std::int64_t shown_elements = 8;

thread_local double further_ulps = 0;

bool accepts_loosely(Number wanted, const Parts& got) {
  if (further_ulps == 0 || is_exact(wanted.dtype) || !wanted.is_finite()) {
    return false;
  }
  wanted.radius += further_ulps * ulp(wanted.dtype, wanted.magnitude());
  return accepts(wanted, got);
}

std::string show_part(Dtype dtype, Real value) {
  if (is_exact(dtype)) {
    return std::to_string(static_cast<std::int64_t>(value));
  }
  if (std::isnan(value)) {
    return "nan";
  }
  const Real stored = round_to(dtype, value);
  return limits(dtype).epsilon < 1e-9 ? fmt::format("{}", static_cast<double>(stored))
                                      : fmt::format("{}", static_cast<float>(stored));
}

Array array_of(const Array& like, std::span<const std::byte> elements) {
  return {like.dtype, like.sizes, [dtype = like.dtype, elements](std::int64_t i) {
            const Parts value = decode(dtype, &elements[i * element_size(dtype)]);
            return exactly(dtype, value.re, value.im);
          }};
}

[[noreturn]] void fail_at(Symptom symptom, std::string_view name, const Array& expected,
                          std::span<const std::byte> elements, std::int64_t index) {
  const Array got = array_of(expected, elements);
  const Number wanted = expected.at(index);
  const Number found = got.at(index);
  std::string message =
      fmt::format("{}{} is {}, expected {}", name,
                  expected.rank() == 0 ? "" : show(coordinates_of(index, expected.sizes)),
                  show(got.dtype, {found.re, found.im}), show(got.dtype, {wanted.re, wanted.im}));
  if (symptom == Symptom::values && wanted.radius > 0 && wanted.is_finite()) {
    message += fmt::format(" within {:.2g}", static_cast<double>(wanted.radius));
  }
  message += show_line("expected", expected, index) + show_line("got", got, index);
  throw Failure{symptom, std::move(message), index};
}

}  // namespace

std::string show(const Shape& sizes) {
  std::string text = "[";
  for (const std::int64_t size : sizes) {
    text += (text.size() > 1 ? ", " : "") + std::to_string(size);
  }
  return text + "]";
}

std::string show(Dtype dtype, const Parts& value) {
  if (!is_complex(dtype)) {
    return show_part(dtype, value.re);
  }
  const std::string imaginary = show_part(dtype, value.im);
  return fmt::format("{}{}{}j", show_part(dtype, value.re), imaginary[0] == '-' ? "" : "+",
                     imaginary);
}

std::string show_line(std::string_view label, const Array& array, std::int64_t focus) {
  const std::int64_t count = array.count();
  const std::int64_t first = std::max(0L, std::min(focus - 2, count - shown_elements));
  const std::int64_t end = std::min(count, first + shown_elements);
  std::string text = fmt::format("\n{:<9} [{}", label, first > 0 ? "..., " : "");
  for (std::int64_t i = first; i < end; ++i) {
    const Number value = array.at(i);
    text += i > first ? ", " : "";
    text += value.is_open() ? "any" : show(array.dtype, {value.re, value.im});
  }
  return text + (end < count ? ", ...]" : "]");
}

std::string show_operands(const Memory& memory, const Shape& sizes, std::int64_t focus) {
  const std::vector<Operand> operands = operands_of(memory);
  std::string text;
  for (std::size_t i = 0; focus >= 0 && i < std::min(operands.size(), 4UL); ++i) {
    if (memory.slots()[i].spec->fill.kind != Values::poison) {
      text +=
          show_line(memory.slots()[i].name(), operands[i], operands[i].sizes == sizes ? focus : 0);
    }
  }
  return text;
}

void compare_count(const std::vector<Tensor>& returned, std::size_t expected) {
  if (returned.size() != expected) {
    throw Failure{Symptom::shape,
                  fmt::format("{} tensors came back, expected {}", returned.size(), expected)};
  }
}

void compare_metadata(std::string_view name, const Array& expected, const Description& got) {
  if (got.geometry.sizes != expected.sizes) {
    throw Failure{Symptom::shape, fmt::format("{} has shape {}, expected {}", name,
                                              show(got.geometry.sizes), show(expected.sizes))};
  }
  if (got.dtype != expected.dtype) {
    throw Failure{Symptom::dtype, fmt::format("{} has dtype {}, expected {}", name,
                                              assay::name(got.dtype), assay::name(expected.dtype))};
  }
}

void compare_geometry(std::string_view name, const Geometry& expected, const Description& got) {
  const Geometry& found = got.geometry;
  if (found.sizes != expected.sizes ||
      (expected.count() > 0 &&
       (found.offset != expected.offset || !found.has_strides(expected.strides)))) {
    throw Failure{Symptom::alias,
                  fmt::format("{} has shape {}, strides {} and offset {}, expected {}, {} and {}",
                              name, show(found.sizes), show(found.strides), found.offset,
                              show(expected.sizes), show(expected.strides), expected.offset)};
  }
}

LooserBound::LooserBound(double ulps) { further_ulps = ulps; }

LooserBound::~LooserBound() { further_ulps = 0; }

UlpError compare_values(std::string_view name, const Array& expected,
                        std::span<const std::byte> elements, const Signatures& signatures) {
  SeenSignatures seen;
  const Dtype dtype = expected.dtype;
  const std::int64_t size = element_size(dtype);
  const std::int64_t period = expected.period;
  float worst = is_exact(dtype) || elements.empty() ? -1 : 0;
  for (std::int64_t i = 0, count = expected.count(); i < count; ++i) {
    const std::byte* const element = &elements[i * size];
    if (period > 0 && i >= period && std::memcmp(element, element - period * size, size) == 0) {
      continue;
    }
    if (!signatures.empty() && seen.check_in(mix(signatures[i], element, size))) {
      continue;
    }
    worst = std::max(worst, compare_element(name, expected, elements, i));
  }
  return {dtype, worst};
}

float compare_element(std::string_view name, const Array& expected,
                      std::span<const std::byte> elements, std::int64_t index) {
  const Dtype dtype = expected.dtype;
  const float none = is_exact(dtype) ? -1 : 0;
  const Number wanted = expected.at(index);
  const Parts got = decode(dtype, &elements[index * element_size(dtype)]);
  if (got.re == wanted.re && got.im == wanted.im) {
    return none;
  }
  if (!accepts(wanted, got) && !accepts_loosely(wanted, got)) {
    fail_at(Symptom::values, name, expected, elements, index);
  }
  const Real error = std::max(std::abs(got.re - wanted.re), std::abs(got.im - wanted.im));
  return is_exact(dtype) || wanted.is_open() || !std::isfinite(error)
             ? none
             : static_cast<float>(std::min<Real>(error / ulp(dtype, wanted.magnitude()), 1e30));
}

Bytes element_of(const Scalar& number, const Array& expected) {
  const Number got = to_number(number);
  compare_metadata("result", expected, {got.dtype});
  Bytes element(element_size(got.dtype));
  encode(got.dtype, {got.re, got.im}, element.data());
  return element;
}

void compare_zero_signs(std::string_view name, const Array& expected,
                        std::span<const std::byte> elements) {
  const Array got = array_of(expected, elements);
  for (std::int64_t i = 0; is_floating(expected.dtype) && i < expected.count(); ++i) {
    const Real found = got.at(i).re;
    if (found != 0) {
      continue;
    }
    const Number wanted = expected.at(i);
    if (wanted.re == 0 && !wanted.signless && !wanted.is_open() &&
        std::signbit(found) != std::signbit(wanted.re)) {
      fail_at(Symptom::zero_sign, name, expected, elements, i);
    }
  }
}

}  // namespace assay::conformance
