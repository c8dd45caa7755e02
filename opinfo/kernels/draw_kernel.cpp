#include "assay/opinfo/kernels/draw_kernel.h"

#include <algorithm>

#include "assay/opinfo/kernels/calls.h"
#include "assay/opinfo/kernels/draw_sizes.h"
#include "assay/opinfo/number/formats.h"

namespace assay::opinfo {
namespace {

/// What models add to a score to mask it, where they avoid an infinity.
constexpr double additive_mask = -1e4;

/// An axis of a tensor along which runs of elements are masked.
struct Mask {
  const KernelParameter* parameter;
  std::int64_t from_end;  ///< 1 for the last axis.
  std::optional<std::size_t> dimension;
};

class KernelDraw {
 public:
  KernelDraw(Draw& draw, const KernelDescription& kernel) : draw_(draw), kernel_(kernel) {
    for (const KernelParameter& parameter : kernel.parameters) {
      if (parameter.tensor && !parameter.axes().empty() && has_free_values(*parameter.tensor)) {
        data_.push_back(&parameter);
      }
    }
  }

  void run() && {
    if ((draw_.plan().growth == Growth::masked_runs || has_infinite_runs()) && !data_.empty()) {
      choose_mask();
    }
    sizes_ = draw_sizes(draw_, kernel_, mask_ ? mask_->dimension : std::nullopt);
    maybe_break_limit(draw_, kernel_, sizes_);
    choose_values();
    for (const KernelParameter& parameter : kernel_.parameters) {
      draw_.set(parameter.name, argument(parameter));
    }
  }

 private:
  Dtype dtype_of(const TensorForm& form) const { return form.dtype.value_or(draw_.dtype()); }

  bool has_free_values(const TensorForm& form) const {
    return !form.has_limits() && category(dtype_of(form)) != Category::integer;
  }

  bool has_infinite_runs() const { return draw_.plan().growth == Growth::infinite_runs; }

  void choose_mask() {
    const KernelParameter* const masked = data_[draw_.choose("masked tensor", data_.size())];
    const std::span axes = masked->axes();
    const bool rows = axes.size() > 1 && !has_infinite_runs() && draw_.random().below(6) == 0;
    mask_ = {masked, rows ? 2 : 1, std::nullopt};
    for (std::size_t i = 0; i < kernel_.dimensions.size(); ++i) {
      mask_->dimension = axes.end()[-mask_->from_end].uses(i) ? i : mask_->dimension;
    }
  }

  /// Either all tensors get the hard values, or one does while the others have the usual ones.
  void choose_values() {
    const std::vector<Values>& kinds = draw_.plan().values;
    values_ = kinds[draw_.choose("values", kinds.size())];
    if (values_ == Values::normal) {
      values_ = kernel_.usual_values;
    } else if (draw_.plan().cover != Cover::singles) {
      const std::size_t choice = draw_.choose("hard tensor", data_.size() + 1);
      only_hard_ = choice == 0 ? nullptr : data_[choice - 1];
    }
  }

  Argument argument(const KernelParameter& parameter) {
    if (const std::size_t count = parameter.words.size(); count > 0) {
      return parameter.words[count <= Pairs::most_levels ? draw_.choose(parameter.name, count)
                                                         : draw_.random().below(count)];
    }
    if (!parameter.tensor) {
      const auto named = std::ranges::find(kernel_.dimensions, parameter.name, &SizeLimits::name);
      return Scalar(sizes_[named - kernel_.dimensions.begin()]);
    }
    const TensorForm& form = *parameter.tensor;
    if (form.optional && draw_.maybe(parameter.name + " is absent")) {
      return {};
    }
    // If there is no such shape, `meta` rejects the call.
    const Shape shape = shape_at(form, sizes_).value_or(Shape());
    return TensorSpec{dtype_of(form), geometry(parameter, shape), fill(parameter)};
  }

  Geometry geometry(const KernelParameter& parameter, const Shape& shape) {
    const TensorForm& form = parameter.tensor.value();
    const bool is_flawed =
        form.layout != Contiguity::any && draw_.flaw(parameter.name + " has another layout");
    if (!is_flawed && !draw_.plan().layouts) {
      return Geometry::contiguous(shape);
    }
    const std::uint64_t variant = draw_.random().next();
    const auto laid_out = [&](std::size_t level) {
      return lay_out(static_cast<Layout>(level), shape, variant);
    };
    // One tensor in a layout of its own is as likely to show a fault as several are.
    if (!is_flawed && draw_.plan().gradients && draw_.random().coin()) {
      return Geometry::contiguous(shape);
    }
    Pairs::Offer offer = 0;
    for (std::size_t level = 0; level < layout_count; ++level) {
      if (suits(static_cast<Layout>(level), shape, form.is_written() || form.distinct) &&
          has_layout(laid_out(level), form.layout) != is_flawed) {
        offer |= 1 << level;
      }
    }
    return laid_out(offer == 0 ? 0 : draw_.choose_among(parameter.name + "'s layout", offer));
  }

  double masked_value() {
    return has_infinite_runs() ? -HUGE_VAL : draw_.pick("masked", {-HUGE_VAL, additive_mask, 0.0});
  }

  Fill fill(const KernelParameter& parameter) {
    const TensorForm& form = parameter.tensor.value();
    const Dtype dtype = dtype_of(form);
    if (form.has_limits()) {
      // A label within a run of -inf would make the loss infinite, and the case would be left out.
      const bool indexes_runs = has_infinite_runs() && mask_ && mask_->dimension &&
                                !form.distinct && !form.whole_limits.empty() &&
                                form.whole_limits.back().uses(*mask_->dimension);
      return indexes_runs ? fill_at_limit(form, sizes_) : fill_within_limits(form, sizes_);
    }
    Fill fill = {.kind = is_exact(dtype) ? Values::normal : kernel_.usual_values, .varied = true};
    if (mask_ && mask_->parameter == &parameter) {
      fill.kind = Values::masked;
      fill.numbers = {is_floating(dtype) ? masked_value() : 0.0, mask_->from_end};
    } else if (element_size(dtype) == 1 && dtype != Dtype::boolean) {
      // Quantised values use every bit.
      fill.kind = Values::range;
      fill.numbers = {format_of(dtype).least_integer, format_of(dtype).greatest_integer + 1};
    } else if (!is_exact(dtype) && (only_hard_ == nullptr || only_hard_ == &parameter)) {
      fill.kind = values_;
    }
    return fill;
  }

  Draw& draw_;
  const KernelDescription& kernel_;
  std::vector<const KernelParameter*> data_;  ///< The tensors that can have hard values.
  std::optional<Mask> mask_;
  Sizes sizes_;
  Values values_ = Values::normal;
  const KernelParameter* only_hard_ = nullptr;
};

}  // namespace

void draw_kernel(Draw& draw, const KernelDescription& kernel) { KernelDraw(draw, kernel).run(); }

}  // namespace assay::opinfo
