// The choices, shapes and plain arguments of a draw.
#include "assay/opinfo/samples/draw.h"

#include <algorithm>
#include <bit>

#include "assay/opinfo/samples/shapes.h"

namespace assay::opinfo {

Draw::Draw(const Schema& schema, const OpInfo& info, const Plan& plan, Pairs* pairs, Random& random)
    : call_(Call::with_defaults(schema)), info_(info), plan_(plan), pairs_(pairs), random_(random) {
  call_.seed = random_.below(10000) / plan.seed_step * plan.seed_step;
  // Each dtype has tiles of its own. Layouts and gradients can afford too few cases to try them
  // all.
  const bool each_dtype = will_have_real_sizes() && !plan.layouts && !plan.gradients;
  dtype_ =
      plan.dtypes[each_dtype ? choose_essential("dtype", Pairs::first_levels(plan.dtypes.size()))
                             : choose("dtype", plan.dtypes.size())];
  std::vector<const Parameter*> tensors;
  for (const Parameter& candidate : schema.parameters) {
    if (candidate.type.base == BaseType::tensor) {
      tensors.push_back(&candidate);
    }
  }
  if (plan.layouts && !tensors.empty()) {
    common_variant_ = random_.next();
    const std::size_t level = tensors.size() == 1 ? 0 : choose("spread", tensors.size() + 2);
    spread_ = level == 0 ? Spread::each : level == 1 ? Spread::alike : Spread::one;
    singled_out_ = spread_ == Spread::one ? tensors[level - 2] : nullptr;
  }
}

const Parameter& Draw::parameter(std::string_view name) const {
  return schema().parameters[schema().index_of(name).value()];
}

bool Draw::takes_tensor(std::string_view name) const {
  return takes(name) && parameter(name).type.base == BaseType::tensor;
}

std::size_t Draw::choose(std::string_view factor, std::string_view aspect, Pairs::Offer offer,
                         Pairs::Offer expensive) {
  return pairs_ == nullptr ? std::countr_zero(offer)
                           : pairs_->choose(hash(aspect, hash(factor)), offer, expensive);
}

std::size_t Draw::choose(std::string_view factor, std::size_t count) {
  return choose(factor, "", Pairs::first_levels(count));
}

std::size_t Draw::choose_essential(std::string_view factor, Pairs::Offer offer) {
  return pairs_ == nullptr ? std::countr_zero(offer)
                           : pairs_->choose_essential(hash(factor), offer);
}

std::size_t Draw::model(std::size_t count) {
  if (!model_) {
    model_ = choose_essential("model", Pairs::first_levels(count));
  }
  return *model_;
}

bool Draw::flaw(std::string_view name) {
  if (!plan_.flawed || has_flaw_) {
    return false;
  }
  has_flaw_ = choose(name, "flaw", Pairs::first_levels(2)) == 1;
  return has_flaw_;
}

Size Draw::next_size() {
  const std::vector<Size>& sizes = plan_.sizes;
  Pairs::Offer expensive = 0;
  for (std::size_t level = 0; level < sizes.size(); ++level) {
    expensive |= sizes[level] > Size::long_16 ? Pairs::Offer{1} << level : 0;
  }
  return sizes[choose("size", "", Pairs::first_levels(sizes.size()), expensive)];
}

Shape Draw::shape(std::int64_t min_rank, std::int64_t max_rank) {
  if (pairs_ == nullptr) {
    return Shape(std::clamp<std::int64_t>(2, min_rank, max_rank), 2);
  }
  if (!plan_.lengths.empty()) {
    // With more dimensions the length goes in the middle, where a matrix product contracts.
    Shape sizes(std::max<std::int64_t>(min_rank, 1), 2);
    sizes[sizes.size() / 2] = plan_.lengths[choose("length", plan_.lengths.size())];
    return sizes;
  }
  const Size size = next_size();
  min_rank = std::max({min_rank, least_rank(size), std::min(max_rank, plan_.min_rank)});
  max_rank = std::max(min_rank, std::min(max_rank, plan_.max_rank));
  constexpr Pairs::Offer ranks = 0b100'0111'1111;  // 0 to 6, and one far higher.
  const Pairs::Offer allowed = Pairs::first_levels(max_rank + 1) >> min_rank << min_rank;
  const auto rank = static_cast<std::int64_t>(choose("rank", "", ranks & allowed));
  std::int64_t focus = rank - 1;
  if (has_focus(size) && rank > 1) {
    const std::size_t place = choose("focus", std::min<std::int64_t>(rank, 3));
    focus = place == 0 ? rank - 1 : place == 1 ? 0 : random_.between(1, rank - 2);
  }
  return make_shape(size, rank, focus, plan_.max_small_count, random_);
}

Shape Draw::broadcastable(std::string_view factor, const Shape& sizes) {
  enum Kind : std::uint8_t { same, no_dimensions, one_element, last, first, suffix, middle };
  const std::int64_t rank = std::ssize(sizes);
  // These plans are about the operands' own sizes.
  if (!plan_.lengths.empty() || plan_.cover == Cover::singles) {
    return sizes;
  }
  Shape result = sizes;
  switch (choose(factor, "broadcast", Pairs::first_levels(Shape{1, 3, 6, 7}[std::min(rank, 3L)]))) {
    case no_dimensions:
      return {};
    case one_element:
      return Shape(random_.between(1, rank), 1);
    case last:
      result.back() = 1;
      return result;
    case first:
      result.front() = 1;
      return result;
    case suffix:
      return {sizes.begin() + random_.between(1, rank - 1), sizes.end()};
    case middle:
      result[random_.between(1, rank - 2)] = 1;
      result[random_.below(rank)] = random_.coin() ? 1 : -1;
      std::ranges::transform(
          result, sizes, result.begin(),
          [](std::int64_t size, std::int64_t full) { return size < 0 ? full : size; });
      return result;
    default:
      return result;
  }
}

std::pair<Shape, Shape> Draw::broadcast_pair(const Shape& sizes) {
  if (!sizes.empty() && flaw("shapes do not broadcast")) {
    Shape other = sizes;
    other[random_.below(other.size())] += 1;
    return {sizes, other};
  }
  const bool in_place = schema().form == Form::inplace;
  if (in_place && flaw("self would grow")) {
    return {broadcastable("first", sizes), sizes};
  }
  // Equal shapes are the common case and the one with fast paths, so they get a level to
  // themselves.
  const std::size_t which = sizes.empty() ? 0 : choose("broadcast", in_place ? 2 : 4);
  Shape first = which >= 2 ? broadcastable("first", sizes) : sizes;
  Shape second = which % 2 == 1 ? broadcastable("second", sizes) : sizes;
  return {std::move(first), std::move(second)};
}

std::size_t Draw::list_length() {
  if (plan_.flawed && flaw("empty list")) {
    return 0;
  }
  if (plan_.long_lists) {
    return pick<std::size_t>("members", {3, 1, 9, 33, 65, 130, 260, 400});
  }
  // Where each member is a call of its own, three have a first, a middle and a last.
  return info_.maps_lists ? pick<std::size_t>("members", {2, 1, 3})
                          : pick<std::size_t>("members", {2, 1, 3, 5});
}

void Draw::set(std::string_view name, Argument argument) {
  if (const std::optional<std::size_t> index = schema().index_of(name)) {
    call_.arguments[*index] = std::move(argument);
  }
}

void Draw::flag(std::string_view name) {
  if (takes(name)) {
    set(name, Scalar(maybe(name)));
  }
}

std::int64_t Draw::axis(std::string_view name, const Shape& sizes) {
  const std::int64_t rank = std::max<std::int64_t>(std::ssize(sizes), 1);
  std::int64_t chosen = 0;
  if (plan_.along_length && !sizes.empty()) {
    chosen = std::ranges::max_element(sizes) - sizes.begin();
  } else if (plan_.growth == Growth::odd_octaves || plan_.growth == Growth::high_octaves) {
    // It is the kernels for contiguous rows that come in a version for each length.
    chosen = rank - 1;
  } else if (const std::size_t place = choose(name, std::min<std::int64_t>(rank, 4)); place > 0) {
    chosen = place == 1 ? rank - 1 : place == 2 ? 1 : random_.between(2, rank - 2);
  }
  const bool negative = choose(name, "sign", Pairs::first_levels(2)) == 1;
  if (flaw(name)) {
    set_int(name, negative ? -rank - 1 : rank);
  } else {
    set_int(name, negative ? chosen - rank : chosen);
  }
  return chosen;
}

void Draw::optional_dtype(std::string_view name) {
  if (takes(name) && choose(name, "given", Pairs::first_levels(2)) == 1) {
    const Dtype wider = category(dtype_) == Category::complex ? Dtype::complex128 : Dtype::float64;
    set(name, plan_.promotion ? any_dtype(name) : random_.coin() ? dtype_ : wider);
  }
}

}  // namespace assay::opinfo
