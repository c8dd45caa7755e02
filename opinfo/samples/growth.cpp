#include "assay/opinfo/samples/growth.h"

#include <algorithm>
#include <array>

#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/oracle/forms.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::opinfo {
namespace {

constexpr std::int64_t tile = 64;
constexpr std::int64_t past_16_bits = 65536 + 67;

/// The most effort that one case may take, and one with a single long dimension should.
constexpr double most_effort = 8e6;
constexpr double effort_of_one_long = 3e5;

class Grower {
 public:
  Grower(Draw& draw, Call& call) : draw_(draw), call_(call), meta_(meta_of(call)) {}

  bool run() && {
    if (!meta_.is_valid()) {
      return false;
    }
    dimensions_ = named_dimensions(draw_.info(), call_);
    return !dimensions_.empty() && grow() && effort() <= most_effort;
  }

 private:
  bool grow() {
    switch (draw_.plan().growth) {
      case Growth::tiles:
        return pass_two_tiles();
      case Growth::models:
        return take_model_sizes();
      case Growth::one_long:
        return pass_16_bits();
      case Growth::far_rows:
        return spread_rows();
      case Growth::masked_runs:
        return mask_runs();
      case Growth::none:
        break;
    }
    return true;
  }

  Meta meta_of(const Call& call) const {
    const Memory memory(call);
    const std::vector<Operand> operands = operands_without_buffers(memory);
    return functional_meta(draw_.info(), call, Arguments(call, operands));
  }

  double effort() const { return effort_of(draw_.info(), call_, meta_); }

  /// If the call would not be valid at that size, it stays as it is and this returns false.
  bool resize(std::string_view name, std::int64_t size) {
    const auto dimension = std::ranges::find(dimensions_, name, &NamedDimension::name);
    if (dimension == dimensions_.end() || dimension->size == size) {
      return true;
    }
    std::optional<Call> resized = with_size(draw_.info(), call_, *dimension, size);
    Meta meta = resized ? meta_of(*resized) : Meta::unspecified();
    if (!meta.is_valid()) {
      return false;
    }
    call_ = std::move(*resized);
    meta_ = std::move(meta);
    dimensions_ = named_dimensions(draw_.info(), call_);
    return true;
  }

  std::vector<std::string_view> names(std::optional<Tiling> tiling = {}) const {
    std::vector<std::string_view> found;
    for (const NamedDimension& dimension : dimensions_) {
      if (tiling.value_or(dimension.tiling) == dimension.tiling) {
        found.push_back(dimension.name);
      }
    }
    return found;
  }

  void shrink_batches() {
    for (const std::string_view name : names(Tiling::batch)) {
      if (std::ranges::find(dimensions_, name, &NamedDimension::name)->size > 2) {
        resize(name, 2);
      }
    }
  }

  /// A kernel has paths for no remainder at all and for one everywhere, so those get levels of
  /// their own. The channels of an image pass two tiles with its plane, or else two of its sides
  /// do.
  bool pass_two_tiles() {
    enum Remainders : std::uint8_t { all, none, some };
    const std::size_t remainders = draw_.choose("remainders", 3);
    const auto is_aligned = [&] {
      return remainders == none || (remainders == some && draw_.random().coin());
    };
    const auto past_two_tiles = [&] {
      return is_aligned() ? 3 * tile : 2 * tile + draw_.random().among(std::array{1, 2, 3, 8, 17});
    };
    shrink_batches();
    const std::int64_t sides = std::ranges::count_if(
        names(Tiling::spatial), [](std::string_view name) { return !name.starts_with("out_"); });
    const bool wide = sides == 1 || (sides > 1 && draw_.maybe("wide image"));
    bool grown = true;
    for (const std::string_view name : names(Tiling::spatial)) {
      const std::int64_t short_side = sides == 3 ? (is_aligned() ? 8 : 6) : is_aligned() ? 16 : 13;
      grown &=
          wide && name.ends_with('D') ? true : resize(name, wide ? past_two_tiles() : short_side);
    }
    for (const std::string_view name : names(Tiling::alone)) {
      grown &= wide && sides > 1 ? (resize(name, 2), true) : resize(name, past_two_tiles());
    }
    return grown;
  }

  bool take_model_sizes() {
    const std::vector<std::string_view> models = models_of(draw_.info(), call_).sizes;
    return std::ranges::all_of(
        split(models[draw_.choose("model", models.size())], ' '), [&](std::string_view setting) {
          const std::vector<std::string_view> sides = split(setting, '=');
          return resize(sides.at(0), read_number<std::int64_t>(sides.at(1)).value());
        });
  }

  /// The other dimensions give way until the call is cheap.
  bool pass_16_bits() {
    const std::vector<std::string_view> all = names();
    const std::string_view first = all[draw_.choose("long dimension", all.size())];
    const bool pair = all.size() > 1 && draw_.random().below(4) == 0;
    const std::string_view second = pair ? draw_.random().among(all) : first;
    for (const std::string_view name : all) {
      resize(name, 2);
    }
    const std::int64_t size = second == first ? past_16_bits : 259;
    if (!resize(first, size) || !resize(second, size)) {
      return false;
    }
    const std::size_t start = draw_.random().below(all.size());
    for (std::size_t i = 0; i < all.size() && effort() > effort_of_one_long; ++i) {
      if (const std::string_view name = all[(start + i) % all.size()];
          name != first && name != second) {
        resize(name, 1);
      }
    }
    return true;
  }

  bool spread_rows() {
    shrink_batches();
    for (const std::string_view name : names(Tiling::alone)) {
      resize(name, draw_.random().among(std::array{3, 9}));
    }
    const std::vector slots = call_.tensors();
    Geometry& geometry = slots[draw_.choose("far tensor", slots.size())].spec->geometry;
    const auto is_long = [](std::int64_t size) { return size > 1; };
    if (std::ranges::count_if(geometry.sizes, is_long) < 2) {
      return false;
    }
    geometry = Geometry::contiguous(geometry.sizes);
    geometry.strides[std::ranges::find_if(geometry.sizes, is_long) - geometry.sizes.begin()] =
        65536 + 8;
    return true;
  }

  bool mask_runs() {
    const Models models = models_of(draw_.info(), call_);
    const std::string_view name = models.masked_dimension;
    const auto dimension = [&] {
      return std::ranges::find(dimensions_, name, &NamedDimension::name);
    };
    if (dimension() == dimensions_.end() || !resize(name, draw_.pick("line", {259, 1024}))) {
      return false;
    }
    const auto site = std::ranges::find(dimension()->sites, models.masked_tensor, &Site::parameter);
    if (site == dimension()->sites.end()) {
      return false;
    }
    auto& tensor =
        std::get<TensorSpec>(call_.arguments[call_.schema->index_of(site->parameter).value()]);
    const Scalar masked =
        is_floating(tensor.dtype)
            ? draw_.pick("masked", {-HUGE_VAL, 0.0, format_of(tensor.dtype).lowest})
            : 0.0;
    tensor.fill = {Values::masked, {masked, tensor.geometry.rank() - site->axis}};
    return true;
  }

  Draw& draw_;
  Call& call_;
  Meta meta_;
  std::vector<NamedDimension> dimensions_;
};

}  // namespace

double effort_of(const OpInfo& info, const Call& call, const Meta& meta) {
  const Dtype dtype = meta.dtype();
  // The terms of real products run through a dense loop.
  const bool dense = info.matrix_product && !is_complex(dtype);
  const double term = !dense ? 1 : needs_wide(dtype) ? 0.05 : 0.02;
  double effort = 0;
  for (const auto& slot : call.tensors()) {
    effort += slot.parameter->is_out() ? 0 : static_cast<double>(slot.spec->geometry.count());
  }
  for (const Result& result : meta.results) {
    effort +=
        static_cast<double>(result.count()) * (1 + term * static_cast<double>(meta.work.terms - 1));
  }
  return effort;
}

bool grow(Draw& draw, Call& call) { return Grower(draw, call).run(); }

}  // namespace assay::opinfo
