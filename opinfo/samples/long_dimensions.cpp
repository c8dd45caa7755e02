#include "assay/opinfo/samples/long_dimensions.h"

#include <algorithm>

#include "assay/opinfo/samples/effort.h"

namespace assay::opinfo {
namespace {

using Names = GrowingCall::Names;

/// The least odd side whose square passes 65,535 by more than a tile.
constexpr std::int64_t side_of_long_area = 259;
/// For each step of a long dimension: the elements that a call should have, those that it may,
/// and the terms that it may.
constexpr double wanted_elements_beside = 4;
constexpr double most_elements_beside = 20;
constexpr double most_terms_beside = 64;

struct Octave {
  std::string_view name;  ///< Of the dimension.
  std::int64_t least;
};

double elements_beside(const GrowingCall& growing, std::string_view name) {
  return element_count(growing.call(), growing.meta()) /
         static_cast<double>(growing.find(name)->size);
}

/// A kernel may also work out terms that it then crops, one for each place in all dimensions.
double terms_beside(const GrowingCall& growing, std::string_view name) {
  double places = 1;
  for (const NamedDimension& dimension : growing.dimensions()) {
    // Any that are long have only grown along with the one.
    places *= dimension.size <= short_row ? static_cast<double>(dimension.size) : 1;
  }
  const auto terms =
      static_cast<double>(growing.meta().results.front().count() * growing.meta().work.terms);
  return std::max(places, terms / static_cast<double>(growing.find(name)->size));
}

/// Sets other dimensions to 1 until the call is cheap, batches first. One that is all that is
/// left to sum or to sort stays, since a kernel may have a shortcut for that.
void make_room_beside(GrowingCall& growing, std::string_view name) {
  Names others = growing.names();
  std::ranges::rotate(others, others.begin() + growing.draw().random().below(std::ssize(others)));
  const Names batches = growing.names(Tiling::batch);
  others.insert(others.begin(), batches.begin(), batches.end());
  const auto has_work = [&] { return growing.row_length() > 1; };
  for (const std::string_view other : others) {
    const std::int64_t size = growing.find(other)->size;
    const bool had_work = has_work();
    if (other != name && elements_beside(growing, name) > wanted_elements_beside &&
        growing.resize(other, 1) && had_work && !has_work()) {
      growing.resize(other, size);
    }
  }
}

void move_indices_to_far_end(GrowingCall& growing, std::string_view name, std::int64_t size) {
  for (const auto& slot : growing.tensors()) {
    Fill& fill = slot.spec->fill;
    if (growing.draw().info().role_of(*slot.parameter).into == name &&
        (fill.kind == Values::range || fill.kind == Values::distinct)) {
      fill = {Values::range, {size - past_threshold - tile / 2, size}};
    }
  }
}

/// Repeating values have their extremes at the start, and in a long sum hide the loss of a few.
/// So one operand may be all zeros but for one element, which is most often its last.
void maybe_leave_one_element(GrowingCall& growing, const NamedDimension& dimension) {
  Draw& draw = growing.draw();
  std::vector<TensorSpec*> operands;
  for (const Site& site : dimension.sites) {
    const Parameter& parameter =
        growing.call().schema->parameters[growing.call().schema->index_of(site.parameter).value()];
    if (growing.tensor_at(site) != nullptr && draw.info().role_of(parameter).role == Role::data) {
      operands.push_back(growing.tensor_at(site));
    }
  }
  if (const std::int64_t lone = operands.empty() ? 0 : draw.pick("lone element", {0, 9, -9});
      lone != 0) {
    operands[draw.choose("lone operand", operands.size())]->fill = {Values::lone, {0L, lone}};
  }
}

/// The other dimensions give way, and what matters lies at the far end.
bool lengthen(GrowingCall& growing, std::string_view name, std::int64_t size) {
  growing.shrink_all();
  if (!growing.resize(name, size)) {
    return false;
  }
  make_room_beside(growing, name);
  move_indices_to_far_end(growing, name, size);
  if (growing.row_length() >= size) {
    maybe_leave_one_element(growing, *growing.find(name));
  }
  return growing.is_still_valid() && elements_beside(growing, name) <= most_elements_beside &&
         terms_beside(growing, name) <= most_terms_beside;
}

bool works_along(const GrowingCall& growing, std::string_view name) {
  Call call = growing.call();
  GrowingCall trial(growing.draw(), call);
  return trial.resize(name, short_row) && trial.row_length() >= short_row;
}

/// Each dimension gets each octave, but a batch only the first.
std::optional<Octave> choose_octave(const GrowingCall& growing, const Names& present,
                                    const Shape& exponents) {
  const Names all = growing.every_name();
  Pairs::Offer offer = 0;
  for (const std::string_view name : present) {
    const std::size_t count = growing.find(name)->tiling == Tiling::batch ? 1 : exponents.size();
    const std::size_t first = (std::ranges::find(all, name) - all.begin()) * exponents.size();
    offer |= first < Pairs::most_levels ? Pairs::first_levels(count) << first : 0;
  }
  if (offer == 0) {
    return std::nullopt;
  }
  const std::size_t level = growing.draw().choose_essential("octave", offer);
  return Octave{all[level / exponents.size()], 1L << exponents[level % exponents.size()]};
}

}  // namespace

bool take_octave(GrowingCall& growing, bool aligned) {
  growing.shrink_all();
  const std::optional<Octave> octave =
      choose_octave(growing, growing.names(), {5, 6, 7, 8, 9, 10, 11});
  if (!octave) {
    return false;
  }
  const std::int64_t size =
      growing.draw().random().between(octave->least + small_tile, 2 * octave->least - 1);
  return growing.resize(octave->name, aligned ? size / small_tile * small_tile : size | 1) &&
         growing.is_affordable();
}

bool take_high_octave(GrowingCall& growing) {
  growing.shrink_all();
  Names along = growing.names(Tiling::alone);
  std::erase_if(along, [&](std::string_view name) { return !works_along(growing, name); });
  const std::optional<Octave> octave = choose_octave(growing, along, {12, 13, 14, 15, 17});
  return octave &&
         lengthen(growing, octave->name,
                  octave->least + (growing.draw().maybe("aligned") ? tile : past_threshold));
}

bool lengthen_one(GrowingCall& growing, std::int64_t size) {
  const std::string_view name = growing.choose_dimension(growing.names());
  return !growing.draw().plan().scouting && lengthen(growing, name, size);
}

bool lengthen_two(GrowingCall& growing) {
  Names all = growing.names();
  if (all.size() < 2) {
    return false;
  }
  const std::string_view first = all[growing.draw().choose("long dimension", all.size())];
  std::erase(all, first);
  growing.shrink_all();
  return growing.resize(first, side_of_long_area) &&
         growing.resize(growing.draw().random().among(all), side_of_long_area) &&
         growing.is_affordable();
}

bool mask_runs(GrowingCall& growing) {
  Draw& draw = growing.draw();
  const Models models = models_of(draw.info(), growing.call());
  const std::string_view name = models.masked_dimension;
  if (growing.find(name) == nullptr || !growing.resize(name, draw.pick("line", {259, 1024}))) {
    return false;
  }
  const std::vector<Site>& sites = growing.find(name)->sites;
  const auto site = std::ranges::find(sites, models.masked_tensor, &Site::parameter);
  if (site == sites.end()) {
    return false;
  }
  TensorSpec& tensor = *growing.tensor_at(*site);
  const double masked = is_floating(tensor.dtype)
                            ? draw.pick("masked", {-HUGE_VAL, 0.0, format_of(tensor.dtype).lowest})
                            : 0.0;
  tensor.fill = {Values::masked, {masked, tensor.geometry.rank() - site->axis}};
  return true;
}

}  // namespace assay::opinfo
