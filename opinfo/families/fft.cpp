// Discrete Fourier transforms between real signals and their spectra.
#include <algorithm>
#include <complex>
#include <map>
#include <numbers>

#include "assay/opinfo/array/memo.h"
#include "assay/opinfo/families/families.h"
#include "assay/opinfo/number/derivative.h"
#include "assay/opinfo/number/step.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

/// The terms that one sample may add up. Past that, only some of its elements are judged.
std::int64_t affordable_terms(std::int64_t length) {
  // A batch of short transforms is divided into tiles, any one of which may be wrong.
  return length <= 512 ? 16'000'000 : 100'000;
}

Dtype complex_of(Dtype real) {
  return real == Dtype::float32 ? Dtype::complex64 : Dtype::complex128;
}

/// Sets `dim` and `normalization`, and returns the dimension that is halved in the spectrum.
std::int64_t draw_transform(Draw& draw, const Shape& sizes) {
  Shape dims = {draw.axis("dim", sizes)};
  const std::int64_t rank = std::ssize(sizes);
  // The terms are the square of all the lengths together, and these samples are to have each.
  const Growth growth = draw.plan().growth;
  const bool one_only = growth != Growth::none && growth != Growth::two_long;
  const auto wanted =
      one_only ? 1 : std::min(draw.pick<std::int64_t>("transformed", {1, 2, 3, 4}), rank);
  while (std::ssize(dims) < wanted) {
    if (const std::int64_t axis = draw.random().below(rank); std::ranges::count(dims, axis) == 0) {
      dims.insert(dims.begin(), axis);
    }
  }
  draw.set("dim", dims);
  draw.set_int("normalization", draw.pick<std::int64_t>("normalization", {0, 1, 2}));
  return dims.back();
}

/// Among the usual lengths are powers of two and primes of every size: 17, 131, 257 and 65,537.
Shape draw_signal_shape(Draw& draw) {
  // A further batch would leave the oracle too few terms for each of the tiles.
  Shape sizes = draw.plan().growth == Growth::tiles ? draw.shape(1, 2) : draw.shape(1);
  // The terms of a gradient grow with the square of the length.
  while (draw.plan().gradients && count_of(sizes) > 40) {
    std::int64_t& longest = *std::ranges::max_element(sizes);
    longest = (longest + 1) / 2;
  }
  return sizes;
}

void draw_forward(Draw& draw) {
  const Shape sizes = draw_signal_shape(draw);
  draw.tensor("self", sizes);
  draw_transform(draw, sizes);
  draw.set("onesided", Scalar(!draw.maybe("both sides")));
}

void draw_inverse(Draw& draw) {
  Shape sizes = draw_signal_shape(draw);
  std::int64_t& halved = sizes[draw_transform(draw, sizes)];
  draw.set_int("last_dim_size", halved);
  halved = halved / 2 + 1;
  // The plans are mostly of real dtypes, which here stand for that of the signal.
  Dtype dtype = draw.dtype();
  if ((dtype == Dtype::float32 || dtype == Dtype::float64) && draw.maybe("made complex")) {
    dtype = complex_of(dtype);
  }
  draw.tensor("self", sizes, dtype);
}

/// The public torch.fft functions check and wrap `dim` before they call these operators.
Shape transformed_dims(const Arguments& arguments, const Array& self) {
  Shape dims = arguments.integers("dim");
  specified_if(!dims.empty() && std::ranges::all_of(dims, [&](std::int64_t dim) {
    return dim >= 0 && dim < self.rank() && self.sizes[dim] > 0 &&
           std::ranges::count(dims, dim) == 1;
  }));
  return dims;
}

/// One input of a transform, with the radius of each of its outputs. T is the type to compute in.
template <class T>
struct Signal {
  std::vector<std::complex<T>> values;
  T radius;
};

/// The worst-case error of a fast transform grows with log n (Burrus, Fast Fourier Transforms,
/// section 10.8). Each of its log2 n stages is a multiple of a unitary matrix, and loses under 3
/// epsilon of the 2-norm to a twiddle factor, a complex product and a sum. Bluestein's algorithm
/// takes three transforms of a length under 4n, and products between them, which makes 10. No
/// element is further off than the whole result, whose norm is sqrt(n) times the input's.
template <class T>
Signal<T> read_signal(const Sequence& input, std::int64_t length) {
  const NumberFormat& range = format_of(input.dtype);
  Signal<T> signal = {{}, T{range.min_normal} * length};
  signal.values.reserve(input.size());
  T squares = 0;
  input.for_each([&](const Number& x) {
    signal.values.emplace_back(x.re, x.im);
    squares += T{x.re} * x.re + T{x.im} * x.im;
    signal.radius += x.radius;
  });
  const T norm = std::sqrt(length * squares);
  // Where a NaN or an overflow spreads to depends on the algorithm.
  const bool in_range = 4 * length * norm < range.max;
  signal.radius += in_range ? 10 * range.epsilon * std::log2(4.0 * length) * norm : HUGE_VAL;
  return signal;
}

/// The real parts of a signal, and the imaginary ones.
std::pair<Factors, Factors> parts_of(const Sequence& signal) {
  std::vector<Number> re;
  std::vector<Number> im;
  signal.for_each([&](const Number& z) {
    re.push_back(real_part(z));
    im.push_back(imaginary_part(z));
  });
  return {Factors(re), Factors(im)};
}

/// exp(-2 pi i k / length) for each k. Most are the product of two others, which is far cheaper
/// than a sine.
template <class T>
std::vector<std::complex<T>> roots_of_unity(std::int64_t length) {
  const auto stride = static_cast<std::int64_t>(std::sqrt(length)) + 1;
  std::vector<std::complex<T>> roots(length);
  for (std::int64_t k = 0; k < length; ++k) {
    const std::int64_t rest = k % stride;
    roots[k] = k < stride || rest == 0 ? std::polar<T>(1, -2 * std::numbers::pi_v<T> * k / length)
                                       : roots[k - rest] * roots[rest];
  }
  return roots;
}

/// The sums of x[j] exp(-2 pi i j k / n) over `dims`, where `lengths` has the n of each dimension.
/// The input and the output may stop short of those lengths.
template <class T>
class Fourier {
 public:
  /// The output is divided by the length to the power of `mode` / 2.
  Fourier(const Array& input, Shape dims, const Shape& lengths, const Result& output,
          std::int64_t mode)
      : dtype_(output.dtype),
        inputs_(input, Groups(input.sizes, dims)),
        places_(
            Groups(output.sizes, dims).places(Groups(output.sizes, dims).length(), 1).coalesced()),
        length_(Groups(lengths, dims).length()),
        scale_(std::pow(static_cast<T>(length_), -T{0.5} * mode)),
        differentiated_(input.count() > 0 && input[0].node != 0),
        one_in_(differentiated_ ? 1
                                : 1 + output.count() * Groups(input.sizes, dims).length() /
                                          affordable_terms(length_)),
        signals_(inputs_.memoize([length = length_](const Sequence& members) {
          return read_signal<T>(members, length);
        })),
        parts_(inputs_.memoize(parts_of)) {
    std::ranges::sort(dims);
    axes_.reserve(dims.size());
    for (const std::int64_t dim : dims) {
      axes_.push_back({lengths[dim], input.sizes[dim], output.sizes[dim]});
      frequencies_ *= output.sizes[dim];
    }
  }

  /// Open for the elements that a large sample leaves out. Those at its ends are never among them.
  Number operator()(std::int64_t index) {
    const Number open = left_open(exactly(dtype_, 0));
    if (index > 1 && index < places_.count() - 2 && Random(index).below(one_in_) != 0) {
      return open;
    }
    const auto [group, frequency] = std::div(places_.position(index), frequencies_);
    const Signal<T>& signal = signals_(group);
    if (std::isinf(signal.radius)) {
      return open;
    }
    if (roots_.empty()) {
      roots_ = roots_of_unity<T>(length_);
    }
    find_phases(frequency);
    T re = 0;
    T im = 0;
    for (std::size_t j = 0; j < phases_.size(); ++j) {
      const std::complex<T>& x = signal.values[j];
      const std::complex<T>& root = roots_[phases_[j]];
      re += x.real() * root.real() - x.imag() * root.imag();
      im += x.real() * root.imag() + x.imag() * root.real();
    }
    const Number value = number_of(
        dtype_,
        Ball<T>{re * scale_, is_complex(dtype_) ? im * scale_ : 0, signal.radius * scale_, true});
    return differentiated_ ? with_derivatives(value, group, frequency) : value;
  }

 private:
  struct Axis {
    std::int64_t length;
    std::int64_t inputs;
    std::int64_t outputs;
  };

  /// The roots that one frequency multiplies the inputs by.
  struct Wave {
    Factors re;
    Factors im;
    Factors minus_im;
  };

  /// For each input, the sum of j k / n over the dimensions, modulo 1 and in units of 1 / length.
  void find_phases(std::int64_t frequency) {
    phases_ = {0};
    for (auto axis = axes_.rbegin(); axis != axes_.rend(); frequency /= axis++->outputs) {
      const std::int64_t step = frequency % axis->outputs * (length_ / axis->length);
      const std::size_t inner = phases_.size();
      phases_.resize(inner * axis->inputs);
      for (std::size_t j = inner; j < phases_.size(); ++j) {
        const std::int64_t phase = phases_[j - inner] + step;
        phases_[j] = phase < length_ ? phase : phase - length_;
      }
    }
  }

  /// The same sum once more, as products of real vectors that can be differentiated.
  Number with_derivatives(const Number& value, std::int64_t group, std::int64_t frequency) {
    const Dtype real = format_of(dtype_).part;
    const Factors& re = parts_(group).first;
    const Factors& im = parts_(group).second;
    const auto [known, fresh] = waves_.try_emplace(frequency);
    Wave& wave = known->second;
    if (fresh) {
      const auto factors = [&](const auto& part) {
        std::vector<Number> elements;
        for (const std::int64_t phase : phases_) {
          elements.push_back(exactly(real, static_cast<double>(part(roots_[phase]) * scale_)));
        }
        return Factors(elements);
      };
      wave = {factors([](auto z) { return z.real(); }), factors([](auto z) { return z.imag(); }),
              factors([](auto z) { return -z.imag(); })};
    }
    const auto sum_of_two = [&](const Factors& with_re, const Factors& with_im) {
      Sum sum(real);
      sum.add_products(re, with_re);
      sum.add_products(im, with_im);
      return sum.total();
    };
    const Number first = sum_of_two(wave.re, wave.minus_im);
    return is_complex(dtype_) ? with_derivatives_of(value, first, sum_of_two(wave.im, wave.re))
                              : with_derivatives_of(value, first);
  }

  Dtype dtype_;
  Grouped inputs_;
  Geometry places_;  ///< Of each output: its group times `frequencies_`, plus its frequency.
  std::int64_t length_;
  T scale_;
  bool differentiated_;
  std::int64_t one_in_;
  std::function<const Signal<T>&(std::int64_t)> signals_;
  std::function<const std::pair<Factors, Factors>&(std::int64_t)> parts_;
  std::map<std::int64_t, Wave> waves_;
  std::int64_t frequencies_ = 1;
  std::vector<Axis> axes_;
  std::vector<std::complex<T>> roots_;
  Shape phases_;
};

Array transform(const Arguments& arguments, const Array& input, const Shape& lengths,
                const Result& output) {
  const Shape& dims = arguments.integers("dim");
  const std::int64_t mode = arguments.integer("normalization");
  return needs_wide(output.dtype) ? generate(output.dtype, output.sizes,
                                             Fourier<Wide>(input, dims, lengths, output, mode))
                                  : generate(output.dtype, output.sizes,
                                             Fourier<double>(input, dims, lengths, output, mode));
}

Meta transform_meta(const Arguments& arguments, Dtype dtype, Shape sizes) {
  const std::int64_t mode = arguments.integer("normalization");
  specified_if(mode >= 0 && mode <= 2);
  Meta meta = Result{.dtype = dtype, .sizes = std::move(sizes), .any_strides = true};
  // Neither MKL nor cuFFT plans a batch of none, and PyTorch passes their refusal on.
  meta.may_refuse = count_of(meta.sizes()) == 0;
  // The signals, the roots of unity and the phases.
  meta.work.kept = 2 * std::max(count_of(meta.sizes()), arguments.tensor("self").count());
  return meta;
}

Meta real_to_complex_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Shape dims = transformed_dims(arguments, self);
  if (is_half(self.dtype) || !is_floating(self.dtype)) {
    return is_half(self.dtype) ? Meta::unspecified()
                               : Meta::invalid("self is not of a floating dtype");
  }
  Shape sizes = self.sizes;
  if (arguments.flag("onesided")) {
    sizes[dims.back()] = sizes[dims.back()] / 2 + 1;
  }
  return transform_meta(arguments, complex_of(self.dtype), sizes);
}

Expected real_to_complex(const Arguments& arguments, const Meta& meta) {
  const Operand& self = arguments.tensor("self");
  return transform(arguments, self, self.sizes, meta.results.front());
}

Meta complex_to_real_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const Shape dims = transformed_dims(arguments, self);
  const std::int64_t length = arguments.integer("last_dim_size");
  specified_if(length > 0 && self.sizes[dims.back()] == length / 2 + 1);
  if (!is_complex(self.dtype)) {
    return Meta::invalid("self is not complex");
  }
  Shape sizes = self.sizes;
  sizes[dims.back()] = length;
  return transform_meta(arguments, format_of(self.dtype).part, sizes);
}

/// The real part of the inverse transform. A frequency whose mirror image is left out of the input
/// counts twice. Of the others, what a real signal cannot have drops out, as irfftn documents.
Expected complex_to_real(const Arguments& arguments, const Meta& meta) {
  const Operand& self = arguments.tensor("self");
  const std::int64_t axis = arguments.integers("dim").back();
  Shape along_axis(self.rank() - axis, 1);
  along_axis.front() = self.sizes[axis];
  const Array weights =
      generate(Dtype::float64, along_axis, [length = meta.sizes()[axis]](std::int64_t frequency) {
        return exactly(Dtype::float64, frequency == 0 || 2 * frequency == length ? 1 : 2);
      });
  const Array conjugates =
      map(self.dtype, self, weights, [](const Number& x, const Number& weight) {
        const Number value = {.re = x.re * weight.re,
                              .im = -x.im * weight.re,
                              .radius = x.radius * weight.re,
                              .dtype = x.dtype};
        return x.node == 0 ? value
                           : with_derivatives_of(value, plus_slope({}, real_part(x), weight.re),
                                                 plus_slope({}, imaginary_part(x), -weight.re));
      });
  return transform(arguments, conjugates, meta.sizes(), meta.results.front());
}

void transform_dimensions(Sites& sites) {
  line_dimensions(sites);
  // Half a spectrum stands for twice as many samples.
  sites.follow("N", "last_dim_size", 0, 2);
  // The frames of a spectrogram, and the rows of an image.
  sites.models = {{"outer=4 N=400 inner=2", "outer=2 N=512 inner=2", "outer=16 N=64 inner=4",
                   "outer=1 N=128 inner=32"}};
}

}  // namespace

std::vector<OpInfo> fft_families() {
  return {
      {.family = "_fft_r2c",
       .draw = draw_forward,
       .meta = real_to_complex_meta,
       .eval = real_to_complex,
       .dimensions = transform_dimensions,
       .accumulates = true},
      {.family = "_fft_c2r",
       .draw = draw_inverse,
       .meta = complex_to_real_meta,
       .eval = complex_to_real,
       .dimensions = transform_dimensions,
       .accumulates = true},
  };
}

}  // namespace assay::opinfo
