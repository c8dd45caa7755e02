#include "assay/opinfo/samples/growth.h"

#include <algorithm>
#include <array>

#include "assay/opinfo/oracle/dimensions.h"
#include "assay/opinfo/oracle/forms.h"
#include "assay/opinfo/samples/effort.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::opinfo {
namespace {

constexpr std::int64_t tile = 64;
/// A size past a threshold leaves a remainder for any width of vector or tile.
constexpr std::int64_t beyond = 67;
/// The least odd side whose square passes 65,535 by more than a tile.
constexpr std::int64_t side_of_long_area = 259;

/// The limits of a case whose every element is judged.
constexpr double most_effort = 2.5e6;
constexpr double most_effort_with_gradients = 1.5e6;
constexpr double most_elements = 1e6;
/// For each step of a long dimension: the elements that a call should have, and that it may.
constexpr double wanted_elements_beside = 4;
constexpr double most_elements_beside = 20;
/// A row is short up to so many elements.
constexpr std::int64_t short_row = 256;

bool has_option(const Call& call) {
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const Argument& argument = call.arguments[i];
    const auto* const flag = std::get_if<bool>(std::get_if<Scalar>(&argument));
    const bool optional = call.schema->parameters[i].type.optional;
    if ((flag != nullptr && *flag) || (optional && std::holds_alternative<TensorSpec>(argument))) {
      return true;
    }
  }
  return false;
}

/// Changes one call by its named dimensions, and keeps it valid.
class Grower {
 public:
  Grower(Draw& draw, Call& call) : draw_(draw), call_(call), meta_(meta_of(call)) {
    if (meta_.is_valid()) {
      dimensions_ = named_dimensions(draw_.info(), call_);
    }
  }

  // Each of these returns false if the call cannot be made so.

  /// A kernel has paths for no remainder at all and for one everywhere, and each gets its rows. The
  /// channels of an image pass two tiles with its plane, or else two of its sides do.
  bool pass_two_tiles(bool whole) {
    const bool mixed = !whole && !draw_.plan().gradients && draw_.maybe("some whole tiles");
    const auto is_whole = [&] { return whole || (mixed && draw_.random().coin()); };
    const auto past_two_tiles = [&] {
      return is_whole() ? 3 * tile : 2 * tile + draw_.random().among(std::array{1, 2, 3, 8, 17});
    };
    shrink_batches();
    const std::int64_t sides = std::ranges::count_if(
        names(Tiling::spatial), [](std::string_view name) { return !name.starts_with("out_"); });
    const bool may_be_wide = sides > 1 && !draw_.plan().gradients;
    const bool wide = sides == 1 || (may_be_wide && draw_.choose_essential(
                                                        "wide image", Pairs::first_levels(2)) == 1);
    bool grown = !dimensions_.empty();
    for (const std::string_view name : names(Tiling::spatial)) {
      if (!wide) {
        grown &= resize(name, sides == 3 ? (is_whole() ? 8 : 6) : (is_whole() ? 16 : 13));
      } else if (!name.ends_with('D')) {
        grown &= resize(name, past_two_tiles());
      }
    }
    for (const std::string_view name : names(Tiling::alone)) {
      if (wide && sides > 1) {
        resize(name, 2);
      } else {
        grown &= resize(name, past_two_tiles());
      }
    }
    return grown && is_affordable();
  }

  bool take_model_sizes() {
    if (dimensions_.empty()) {
      return false;
    }
    const std::vector<std::string_view> models = models_of(draw_.info(), call_).sizes;
    const auto apply = [&](std::string_view setting) {
      const std::vector<std::string_view> sides = split(setting, '=');
      return resize(sides.at(0), read_number<std::int64_t>(sides.at(1)).value());
    };
    return std::ranges::all_of(split(models[draw_.model(models.size())], ' '), apply) &&
           is_affordable();
  }

  /// The other dimensions give way, and what matters lies at the far end.
  bool lengthen_one(std::int64_t size) {
    const std::vector<std::string_view> all = names();
    if (all.empty()) {
      return false;
    }
    const std::string_view name = choose_dimension(all);
    shrink_all();
    if (!resize(name, size)) {
      return false;
    }
    make_room_beside(name);
    move_indices_to_far_end(name, size);
    if (std::max(meta_.work.terms, meta_.work.line) >= size) {
      maybe_leave_one_element(*find(name));
    }
    meta_ = meta_of(call_);
    return meta_.is_valid() && elements_beside(name) <= most_elements_beside;
  }

  bool lengthen_two() {
    std::vector<std::string_view> all = names();
    if (all.size() < 2) {
      return false;
    }
    const std::string_view first = all[draw_.choose("long dimension", all.size())];
    std::erase(all, first);
    shrink_all();
    return resize(first, side_of_long_area) &&
           resize(draw_.random().among(all), side_of_long_area) && is_affordable();
  }

  bool has_short_rows() const { return std::max(meta_.work.terms, meta_.work.line) <= short_row; }

  bool mask_runs() {
    const Models models = dimensions_.empty() ? Models() : models_of(draw_.info(), call_);
    const std::string_view name = models.masked_dimension;
    if (find(name) == nullptr || !resize(name, draw_.pick("line", {259, 1024}))) {
      return false;
    }
    const std::vector<Site>& sites = find(name)->sites;
    const auto site = std::ranges::find(sites, models.masked_tensor, &Site::parameter);
    if (site == sites.end()) {
      return false;
    }
    TensorSpec& tensor = *tensor_at(*site);
    const double masked =
        is_floating(tensor.dtype)
            ? draw_.pick("masked", {-HUGE_VAL, 0.0, format_of(tensor.dtype).lowest})
            : 0.0;
    tensor.fill = {Values::masked, {masked, tensor.geometry.rank() - site->axis}};
    return true;
  }

 private:
  Meta meta_of(const Call& call) const {
    const Memory memory(call);
    const std::vector<Operand> operands = operands_without_buffers(memory);
    return functional_meta(draw_.info(), call, Arguments(call, operands));
  }

  /// Each dimension has two levels, whichever others a call has: one for the calls that set a flag
  /// or give an optional tensor, and one for the rest.
  std::string_view choose_dimension(std::span<const std::string_view> present) {
    const std::set<std::string_view> all = dimension_names(draw_.info(), call_);
    const int mode = has_option(call_) ? 1 : 0;
    Pairs::Offer offer = 0;
    for (const std::string_view name : present) {
      offer |= Pairs::Offer{1} << (2 * std::distance(all.begin(), all.find(name)) + mode);
    }
    const auto level = static_cast<int>(draw_.choose_essential("long dimension", offer));
    return *std::next(all.begin(), level / 2);
  }

  TensorSpec* tensor_at(const Site& site) {
    return std::get_if<TensorSpec>(
        &call_.arguments[call_.schema->index_of(site.parameter).value()]);
  }

  void move_indices_to_far_end(std::string_view name, std::int64_t size) {
    for (const auto& slot : call_.tensors()) {
      Fill& fill = slot.spec->fill;
      if (draw_.info().role_of(*slot.parameter).into == name &&
          (fill.kind == Values::range || fill.kind == Values::distinct)) {
        fill = {Values::range, {size - beyond - tile / 2, size}};
      }
    }
  }

  /// Repeating values have their extremes at the start, and in a long sum hide the loss of a few.
  /// So one operand may be all zeros but for one element, which is most often its last.
  void maybe_leave_one_element(const NamedDimension& dimension) {
    std::vector<TensorSpec*> operands;
    for (const Site& site : dimension.sites) {
      const Parameter& parameter =
          call_.schema->parameters[call_.schema->index_of(site.parameter).value()];
      if (tensor_at(site) != nullptr && draw_.info().role_of(parameter).role == Role::data) {
        operands.push_back(tensor_at(site));
      }
    }
    if (const std::int64_t lone = operands.empty() ? 0 : draw_.pick("lone element", {0, 9, -9});
        lone != 0) {
      operands[draw_.choose("lone operand", operands.size())]->fill = {Values::lone, {0L, lone}};
    }
  }

  bool is_affordable() const {
    return element_count(call_, meta_) <= most_elements &&
           effort_of(draw_.info(), draw_.plan(), call_, meta_) <=
               (draw_.plan().gradients ? most_effort_with_gradients : most_effort);
  }

  const NamedDimension* find(std::string_view name) const {
    const auto found = std::ranges::find(dimensions_, name, &NamedDimension::name);
    return found == dimensions_.end() ? nullptr : &*found;
  }

  /// If the call would not be valid at that size, it stays as it is and this returns false.
  bool resize(std::string_view name, std::int64_t size) {
    const NamedDimension* const dimension = find(name);
    if (dimension == nullptr || dimension->size == size) {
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

  void shrink_all() {
    for (const std::string_view name : names()) {
      resize(name, std::min<std::int64_t>(find(name)->size, 2));
    }
  }

  double elements_beside(std::string_view name) const {
    return element_count(call_, meta_) / static_cast<double>(find(name)->size);
  }

  /// Sets other dimensions to 1 until the call is cheap, batches first. One that is all that is
  /// left to sum or to sort stays, since a kernel may have a shortcut for that.
  void make_room_beside(std::string_view name) {
    std::vector<std::string_view> others = names();
    std::ranges::rotate(others, others.begin() + draw_.random().below(std::ssize(others)));
    const std::vector<std::string_view> batches = names(Tiling::batch);
    others.insert(others.begin(), batches.begin(), batches.end());
    const auto has_work = [&] { return std::max(meta_.work.terms, meta_.work.line) > 1; };
    for (const std::string_view other : others) {
      const std::int64_t size = find(other)->size;
      const bool had_work = has_work();
      if (other != name && elements_beside(name) > wanted_elements_beside && resize(other, 1) &&
          had_work && !has_work()) {
        resize(other, size);
      }
    }
  }

  /// Two problems show a wrong step from one to the next, so only one batch has more than one.
  void shrink_batches() {
    const std::vector<std::string_view> batches = names(Tiling::batch);
    const std::size_t kept = batches.empty() ? 0 : draw_.random().below(batches.size());
    for (std::size_t i = 0; i < batches.size(); ++i) {
      resize(batches[i], std::min<std::int64_t>(find(batches[i])->size, i == kept ? 2 : 1));
    }
  }

  Draw& draw_;
  Call& call_;
  Meta meta_;
  std::vector<NamedDimension> dimensions_;
};

/// Gives one axis of one operand this stride, if its last element is then less than `most` away.
bool spread(Draw& draw, Call& call, std::int64_t stride, std::int64_t most) {
  const std::vector slots = call.tensors();
  if (slots.empty()) {
    return false;
  }
  constexpr std::size_t most_tensors = 6;
  Geometry& geometry =
      slots[draw.choose("far tensor", std::min(slots.size(), most_tensors))].spec->geometry;
  Shape axes;
  for (std::int64_t axis = 0; axis < geometry.rank(); ++axis) {
    if (geometry.sizes[axis] > 1 && (geometry.sizes[axis] - 1) * stride < most) {
      axes.push_back(axis);
    }
  }
  if (axes.empty()) {
    return false;
  }
  const std::int64_t axis = axes[draw.choose("far axis", axes.size())];
  Shape stored = geometry.sizes;
  stored[axis] = 1;
  geometry = {geometry.sizes, contiguous_strides(stored)};
  geometry.strides[axis] = stride;
  return true;
}

}  // namespace

bool grow(Draw& draw, Call& call) {
  // A multiple of 8 keeps the rows aligned, as fast paths want them.
  constexpr std::int64_t past = 8;
  switch (draw.plan().growth) {
    case Growth::none:
      return true;
    case Growth::tiles:
      return Grower(draw, call).pass_two_tiles(/*whole=*/false);
    case Growth::whole_tiles:
      return Grower(draw, call).pass_two_tiles(/*whole=*/true);
    case Growth::models:
      return Grower(draw, call).take_model_sizes();
    case Growth::one_long:
      return Grower(draw, call).lengthen_one((1 << 16) + beyond);
    case Growth::two_long:
      return Grower(draw, call).lengthen_two();
    case Growth::many_rows: {
      Grower grower(draw, call);
      return grower.lengthen_one((1 << 23) + beyond) && grower.has_short_rows();
    }
    case Growth::masked_runs:
      return Grower(draw, call).mask_runs();
    case Growth::long_stride:
      return spread(draw, call, (1 << 16) + past, 1 << 19);
    case Growth::vast_stride:
      return spread(draw, call, (1L << 31) + past, 1L << 32);
  }
  return false;
}

}  // namespace assay::opinfo
