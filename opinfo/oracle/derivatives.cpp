#include "assay/opinfo/oracle/derivatives.h"

namespace assay::opinfo {
namespace {

/// What the roundings of a backward formula may lose, in multiples of epsilon. docs/checks.md has
/// the rule.
constexpr double first_order = 4;
/// That of a matrix product is another one. Each factor may have been rounded or scaled.
constexpr double of_products = 2;
/// A second derivative is a formula of several steps.
constexpr double second_order = 16;

int parts_of(Dtype dtype) { return is_complex(dtype) ? 2 : 1; }

/// Gives the node of each element of `places` the corresponding element of `values`.
void seed(Slopes& slopes, std::span<const Array> places, std::span<const Array> values) {
  for (std::size_t tensor = 0; tensor < places.size(); ++tensor) {
    Cursor place(places[tensor]);
    Cursor value(values[tensor]);
    for (std::int64_t i = 0, count = places[tensor].count(); i < count; ++i) {
      const Node node = place.next().node;
      const Number& weight = value.next();
      for (int part = 0; node != 0 && part < parts_of(places[tensor].dtype); ++part) {
        slopes[node + part] += Slope::of(part == 0 ? weight.re : weight.im);
      }
    }
  }
}

/// The slopes at the nodes of an array, with the imaginary parts' terms counted in.
struct Gradient {
  Gradient(const Array& places, const Slopes& slopes) : dtype(places.dtype), sizes(places.sizes) {
    elements.reserve(places.count());
    magnitudes.reserve(places.count());
    Cursor place(places);
    for (std::int64_t i = 0, count = places.count(); i < count; ++i) {
      const Node node = place.next().node;
      const Slope& re = slopes[node];
      const Slope im = node != 0 && is_complex(dtype) ? slopes[node + 1] : Slope();
      elements.push_back({.re = re.value,
                          .im = im.value,
                          .radius = re.radius + im.radius,
                          .dtype = dtype,
                          .signless = true});
      magnitudes.push_back(re.magnitude + im.magnitude);
    }
  }

  Dtype dtype;
  Shape sizes;
  std::vector<Number> elements;
  std::vector<double> magnitudes;
};

/// Which elements may be off by a share of the largest terms of the whole call.
enum class Sharing : std::uint8_t { none, where_terms_cancel, all };

struct Allowance {
  double roundings;
  double epsilon;
  Sharing sharing;
  bool only_moves = false;
};

/// Where this formula has no terms at all, a backward formula may have some that cancel.
bool terms_cancel(const Number& element, double magnitude, bool only_moves) {
  return is_complex(element.dtype) || magnitude > std::abs(element.re) * (1 + 0x1p-20) ||
         (magnitude == 0 && !only_moves);
}

/// For a formula that only moves elements. Adding up terms would have left a radius.
bool is_copy(const Number& element) {
  return element.radius == 0 && round_to(element.dtype, element.re) == element.re &&
         round_to(element.dtype, element.im) == element.im;
}

std::vector<Array> with_bounds(std::vector<Gradient> gradients, const Allowance& allowance) {
  const auto [roundings, epsilon, sharing, only_moves] = allowance;
  double largest = 0;
  for (const Gradient& gradient : gradients) {
    for (const double magnitude : gradient.magnitudes) {
      largest = std::isfinite(magnitude) ? std::max(largest, magnitude) : largest;
    }
  }
  std::vector<Array> arrays;
  for (auto& [dtype, sizes, elements, magnitudes] : gradients) {
    for (std::size_t i = 0; i < elements.size(); ++i) {
      Number& element = elements[i];
      const bool shares =
          sharing == Sharing::all || (sharing == Sharing::where_terms_cancel &&
                                      terms_cancel(element, magnitudes[i], only_moves));
      const double scale = magnitudes[i] + (shares ? largest : 0);
      if (scale != 0 && !(only_moves && is_copy(element))) {
        // A step of the backward formula may underflow (rule 5).
        element.radius += roundings * epsilon * scale + format_of(dtype).min_normal;
      }
      // A step of the backward formula may overflow where the gradient just fits.
      const bool fits = magnitudes[i] + largest < format_of(dtype).max / 16;
      element = open_if(!fits || !std::isfinite(element.radius), element);
    }
    arrays.emplace_back(dtype, std::move(sizes), std::move(elements));
  }
  return arrays;
}

std::vector<Gradient> gradients_at(std::span<const Array> places, const Slopes& slopes) {
  std::vector<Gradient> gradients;
  for (const Array& tensor : places) {
    gradients.emplace_back(tensor, slopes);
  }
  return gradients;
}

}  // namespace

void Derivatives::watch(Operand& operand) {
  const int parts = parts_of(operand.dtype);
  const Node first = tape_.add_inputs(operand.count() * parts);
  const auto reader = [values = Array(operand), first, parts](Run run, std::span<Number> block) {
    values.read(run, block);
    for (std::size_t k = 0; k < block.size(); ++k) {
      block[k].node = first + run[k] * parts;
    }
  };
  static_cast<Array&>(operand) = inputs_.emplace_back(operand.dtype, operand.sizes, reader);
  operand.storage = [plain = operand.storage, geometry = operand.geometry, own = operand.dtype,
                     first, parts](Dtype dtype) {
    const Array storage = plain(dtype);
    std::vector<Number> elements = elements_of(storage);
    if (Node node = first; dtype == own) {
      geometry.for_each_position([&](std::int64_t position) {
        elements[position].node = std::exchange(node, node + parts);
      });
    }
    return Array(dtype, storage.sizes, std::move(elements));
  };
}

std::vector<Array> Derivatives::gradients(std::span<const Array> outputs,
                                          std::span<const Array> cotangents) {
  // Computing the outputs makes the tape, and each must keep the nodes that it then has.
  for (const Array& output : outputs) {
    outputs_.push_back(output.tabulated());
  }
  Slopes seeds = tape_.zeros();
  seed(seeds, outputs_, cotangents);
  gradients_ = tape_.gradients(std::move(seeds));
  Allowance allowance = {first_order, tape_.epsilon(), Sharing::all};
  if (family_ != nullptr) {
    allowance.sharing = family_->pointwise ? Sharing::none : Sharing::where_terms_cancel;
    // The backward of a product computes even where this call happened to multiply nothing.
    allowance.only_moves = tape_.only_moves() && !family_->accumulates;
    if (family_->bilinear && !is_complex(inputs_.front().dtype)) {
      allowance = {of_products, tape_.epsilon(), Sharing::none};
    }
  }
  return with_bounds(gradients_at(inputs_, gradients_), allowance);
}

std::vector<Array> Derivatives::second_gradients(std::span<const Array> directions) const {
  Slopes seeds = tape_.zeros();
  seed(seeds, inputs_, directions);
  const Slopes tangents = tape_.tangents(std::move(seeds));
  std::vector<Gradient> gradients =
      gradients_at(inputs_, tape_.second_gradients(gradients_, tangents));
  std::ranges::move(gradients_at(outputs_, tangents), std::back_inserter(gradients));
  return with_bounds(std::move(gradients), {second_order, tape_.epsilon(), Sharing::all});
}

}  // namespace assay::opinfo
