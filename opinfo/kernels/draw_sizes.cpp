#include "assay/opinfo/kernels/draw_sizes.h"

#include <algorithm>

#include "assay/opinfo/kernels/solver.h"
#include "assay/opinfo/samples/growing_call.h"

namespace assay::opinfo {
namespace {

/// Widths of layers and sizes of vocabularies.
constexpr std::array model_sizes = {4096, 768, 8192, 5120, 11008, 32000, 50257, 1024, 128256};
/// The first few are what the other dimensions have beside one of those: tokens, heads and widths.
constexpr std::array sizes_beside_models = {64, 33, 128, 8, 80, 1};
constexpr std::array tail_sizes = {31, 32, 33, 35, 63, 64, 65, 67, 131};
constexpr std::array short_sizes = {7, 8, 9, 15, 16, 17};
constexpr std::int64_t past_16_bits = 65536 + past_threshold;
/// So many lines have a masked run in each place that there is.
constexpr std::int64_t kinds_of_runs = 5;

class SizeDraw {
 public:
  SizeDraw(Draw& draw, const KernelDescription& kernel, std::optional<std::size_t> focus)
      : draw_(draw), random_(draw.random()), kernel_(kernel), focus_(focus) {
    for (std::size_t i = 0; i < kernel.dimensions.size(); ++i) {
      wanted_.push_back(small_size(i, random_.between(2, 5)));
      if (const SizeLimits& limits = kernel.dimensions[i]; limits.least < limits.most) {
        free_.push_back(i);
      }
    }
  }

  Sizes run() && {
    if (!free_.empty()) {
      draw_.plan().growth == Growth::none ? want_small() : want_large();
    }
    for (const std::size_t i : free_) {
      const SizeLimits& limits = kernel_.dimensions[i];
      if (const std::size_t count = limits.listed.size(); count > 0 && i != focus_) {
        wanted_[i] = limits.listed[count <= Pairs::most_levels ? draw_.choose(limits.name, count)
                                                               : random_.below(count)];
      }
    }
    order_by_priority();
    for (std::optional<Sizes> sizes; (sizes = nearest_sizes(kernel_, wanted_, priorities_));) {
      if (kernel_.cost_at(*sizes) <= draw_.plan().most_cost || !want_less()) {
        return *sizes;
      }
    }
    return smallest_sizes(kernel_);
  }

 private:
  /// The nth of the sizes above 0 that are allowed.
  std::int64_t small_size(std::size_t dimension, std::int64_t nth) const {
    const SizeLimits& limits = kernel_.dimensions[dimension];
    return limits.at_least(1) + (nth - 1) * limits.step;
  }

  template <class Size>
  void want_each(const Size& size) {
    for (const std::size_t i : free_) {
      wanted_[i] = size(i);
    }
  }

  std::int64_t& focus() {
    if (!focus_) {
      focus_ = free_[draw_.choose_essential("long dimension", Pairs::first_levels(free_.size()))];
    }
    return wanted_[*focus_];
  }

  void want_small() {
    const std::vector<Size>& kinds = draw_.plan().sizes;
    switch (kinds[draw_.choose("size", kinds.size())]) {
      case Size::with_ones:
        want_each([&](std::size_t i) { return random_.coin() ? 1 : wanted_[i]; });
        focus() = 1;
        break;
      case Size::square:
        want_each([side = random_.between(2, 4)](std::size_t) { return side; });
        break;
      case Size::empty:
        focus() = 0;
        break;
      case Size::long_16:
        want_each([&](std::size_t) { return random_.among(short_sizes); });
        focus() = random_.among(tail_sizes);
        break;
      default:
        break;
    }
  }

  void want_large() {
    switch (draw_.plan().growth) {
      case Growth::tiles:
        want_each([&](std::size_t) { return 2 * tile + random_.among(std::array{1, 2, 3, 17}); });
        break;
      case Growth::whole_tiles:
        want_each([&](std::size_t) { return random_.between(2, 4) * tile; });
        break;
      case Growth::two_long:
        want_each([](std::size_t) { return 8 * tile + 7; });
        break;
      case Growth::models:
        want_each([&](std::size_t) { return random_.among(sizes_beside_models); });
        focus() = model_sizes[draw_.choose("model", model_sizes.size())];
        break;
      case Growth::odd_octaves:
      case Growth::aligned_octaves:
        want_octave();
        break;
      case Growth::masked_runs:
        focus() = draw_.pick<std::int64_t>("line", {259, 4096 + past_threshold, past_16_bits});
        break;
      case Growth::infinite_runs:
        want_each([&](std::size_t i) { return small_size(i, kinds_of_runs); });
        focus() = past_16_bits;
        break;
      default:
        want_each([&](std::size_t i) { return small_size(i, random_.between(2, 3)); });
        focus() = past_16_bits;
    }
  }

  /// Between 2^5 and 2^16, each dimension gets each octave that its limits reach into.
  void want_octave() {
    std::int64_t& size = focus();
    const SizeLimits& limits = kernel_.dimensions[focus_.value()];
    Pairs::Offer offer = 0;
    for (int exponent = 5; exponent < 16; ++exponent) {
      offer |= limits.most > 1L << exponent && limits.least < 2L << exponent ? 1 << exponent : 0;
    }
    const std::int64_t first =
        1L << (offer == 0 ? 5 : draw_.choose_essential("octave of " + limits.name, offer));
    size = random_.between(first + small_tile, 2 * first - 1);
    size = draw_.plan().growth == Growth::odd_octaves ? size | 1 : size / small_tile * small_tile;
  }

  /// How near the dimension comes to being the last axis of a tensor. Kernels tile the last axes.
  std::size_t depth_of(std::size_t dimension) const {
    std::size_t depth = SIZE_MAX;
    for (const KernelParameter& parameter : kernel_.parameters) {
      const std::span axes = parameter.axes();
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        depth = axes[axis].uses(dimension) ? std::min(depth, axes.size() - axis) : depth;
      }
    }
    return depth;
  }

  /// The focus, and then most often the last axes.
  void order_by_priority() {
    const bool by_depth = random_.below(4) > 0;
    std::vector<std::tuple<bool, std::size_t, std::uint64_t>> ranks;
    ranks.reserve(wanted_.size());
    for (std::size_t i = 0; i < wanted_.size(); ++i) {
      ranks.emplace_back(i != focus_, by_depth ? depth_of(i) : 0, random_.next());
      wanted_[i] = kernel_.dimensions[i].at_least(wanted_[i]);
    }
    priorities_ = led_by(kernel_, 0);
    std::ranges::sort(priorities_, {}, [&](std::size_t i) { return ranks[i]; });
  }

  /// Halves one dimension: the largest if all are to be long, and otherwise the least important.
  /// The most important is halved only once all the others are as small as can be.
  bool want_less() {
    Priorities order(priorities_.rbegin(), priorities_.rend());
    if (draw_.plan().growth == Growth::two_long) {
      std::ranges::sort(order, std::greater(), [&](std::size_t i) {
        return std::pair(wanted_[i], std::ranges::find(priorities_, i));
      });
    }
    const std::span all(order);
    const std::span others = all.first(std::max<std::size_t>(all.size(), 1) - 1);
    for (const auto& [dimensions, nth] : {std::pair(others, 2), {others, 1}, {all, 1}}) {
      for (const std::size_t i : dimensions) {
        if (const std::int64_t floor = small_size(i, nth); wanted_[i] > floor) {
          // An odd size keeps its remainder.
          wanted_[i] = std::max(wanted_[i] / 2 | (wanted_[i] > 3 ? wanted_[i] % 2 : 0), floor);
          return true;
        }
      }
    }
    return false;
  }

  Draw& draw_;
  Random& random_;
  const KernelDescription& kernel_;
  std::optional<std::size_t> focus_;
  std::vector<std::size_t> free_;  ///< The dimensions that have more than one size.
  Sizes wanted_;
  Priorities priorities_;
};

}  // namespace

Sizes draw_sizes(Draw& draw, const KernelDescription& kernel, std::optional<std::size_t> focus) {
  return SizeDraw(draw, kernel, focus).run();
}

void maybe_break_limit(Draw& draw, const KernelDescription& kernel, Sizes& sizes) {
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const auto& [name, least, most, step, listed] = kernel.dimensions[i];
    if (least > step && draw.flaw(name + " is too small")) {
      sizes[i] = least - step;
    } else if (most + step <= SizeLimits::unlimited && draw.flaw(name + " is too large")) {
      sizes[i] = most + step;
    } else if ((step > 1 || listed.size() > 1) && draw.flaw(name + " lies between two sizes")) {
      sizes[i] += draw.pick<std::int64_t>("remainder", {1, std::max(step / 2, 1L)});
    }
  }
  for (const Relation& relation : kernel.relations) {
    if (relation.implied || !draw.flaw(relation.text)) {
      continue;
    }
    // One dimension moves further and further, up and down in turn, until the relation fails.
    const std::size_t dimension = draw.random().below(std::max<std::size_t>(sizes.size(), 1));
    const std::int64_t start = sizes.empty() ? 0 : sizes[dimension];
    for (std::int64_t move = 1; start > 0 && std::abs(move) < 1 << 17; move *= -2) {
      if (relation.formula.holds_at(sizes)) {
        sizes[dimension] = kernel.dimensions[dimension].at_least(start + move);
      }
    }
    if (start > 0 && relation.formula.holds_at(sizes)) {
      sizes[dimension] = start;
    }
  }
}

}  // namespace assay::opinfo
