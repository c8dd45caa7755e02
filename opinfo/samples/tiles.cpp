#include "assay/opinfo/samples/tiles.h"

#include <algorithm>
#include <array>

#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::opinfo {
namespace {

using Names = GrowingCall::Names;

constexpr std::int64_t large_tile = 256;

/// Models keep all of their images so, and GPUs have their fastest kernels for that.
void maybe_put_channels_last(GrowingCall& growing) {
  const auto is_image = [](const Geometry& geometry) {
    return geometry.rank() == 4 || geometry.rank() == 5;
  };
  if (growing.find("C") != nullptr && growing.draw().idiom("channels last") > 0) {
    for (const auto& slot : growing.tensors()) {
      if (Geometry& geometry = slot.spec->geometry; is_image(geometry)) {
        geometry = {geometry.sizes, channels_last_strides(geometry.sizes)};
      }
    }
  }
}

/// Two problems show a wrong step from one to the next, so only one batch has more than one.
void shrink_batches(GrowingCall& growing) {
  const Names batches = growing.names(Tiling::batch);
  const std::size_t kept = batches.empty() ? 0 : growing.draw().random().below(batches.size());
  for (std::size_t i = 0; i < batches.size(); ++i) {
    growing.resize(batches[i],
                   std::min<std::int64_t>(growing.find(batches[i])->size, i == kept ? 2 : 1));
  }
}

/// Each dimension that is tiled alone gets this size, and each other as little as it can.
bool fill_tiles(GrowingCall& growing, std::int64_t side) {
  const Names tiled = growing.names(Tiling::alone);
  growing.shrink_all();
  for (const std::string_view batch : growing.names(Tiling::batch)) {
    growing.resize(batch, 1);
  }
  return std::ranges::all_of(tiled,
                             [&](std::string_view name) { return growing.resize(name, side); });
}

}  // namespace

bool pass_two_tiles(GrowingCall& growing, bool whole) {
  Draw& draw = growing.draw();
  const bool mixed = !whole && !draw.plan().gradients && draw.maybe("some whole tiles");
  const auto is_whole = [&] { return whole || (mixed && draw.random().coin()); };
  const auto past_two_tiles = [&] {
    return is_whole() ? 3 * tile : 2 * tile + draw.random().among(std::array{1, 2, 3, 8, 17});
  };
  maybe_put_channels_last(growing);
  shrink_batches(growing);
  const std::int64_t sides =
      std::ranges::count_if(growing.names(Tiling::spatial),
                            [](std::string_view name) { return !name.starts_with("out_"); });
  const bool may_be_wide = sides > 1 && !draw.plan().gradients;
  const bool wide = sides == 1 || (may_be_wide && draw.choose_essential(
                                                      "wide image", Pairs::first_levels(2)) == 1);
  bool grown = true;
  for (const std::string_view name : growing.names(Tiling::spatial)) {
    if (!wide) {
      grown &= growing.resize(name, sides == 3 ? (is_whole() ? 8 : 6) : (is_whole() ? 16 : 13));
    } else if (!name.ends_with('D')) {
      grown &= growing.resize(name, past_two_tiles());
    }
  }
  for (const std::string_view name : growing.names(Tiling::alone)) {
    if (wide && sides > 1) {
      growing.resize(name, 2);
    } else {
      grown &= growing.resize(name, past_two_tiles());
    }
  }
  return grown && growing.is_affordable();
}

bool pass_two_large_tiles(GrowingCall& growing) {
  return !growing.names(Tiling::alone).empty() && fill_tiles(growing, 2 * large_tile + 8) &&
         growing.is_affordable_sampled();
}

bool take_model_sizes(GrowingCall& growing) {
  maybe_put_channels_last(growing);
  const Names models = models_of(growing.draw().info(), growing.call()).sizes;
  const auto apply = [&](std::string_view setting) {
    const Names sides = split(setting, '=');
    return std::ranges::count(growing.names(), sides.at(0)) == 0 ||
           growing.resize(sides.at(0), read_number<std::int64_t>(sides.at(1)).value());
  };
  return std::ranges::all_of(split(models[growing.draw().model(models.size())], ' '), apply) &&
         growing.is_affordable();
}

bool lengthen_beside_tiles(GrowingCall& growing, std::int64_t length, std::int64_t side,
                           bool batches_too) {
  const Names batches = growing.names(Tiling::batch);
  Names candidates = growing.names(Tiling::alone);
  if (candidates.empty()) {
    return false;
  }
  candidates.insert(candidates.end(), batches.begin(),
                    batches_too ? batches.end() : batches.begin());
  const std::string_view name = growing.choose_dimension(candidates);
  const bool is_batch = growing.find(name)->tiling == Tiling::batch;
  return fill_tiles(growing, side) && growing.resize(name, is_batch ? past_threshold : length) &&
         growing.is_affordable_sampled();
}

}  // namespace assay::opinfo
