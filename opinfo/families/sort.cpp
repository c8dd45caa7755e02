// `sort` and `topk`. Where the order of ties is open, the results follow the backend's indices.
#include <fmt/core.h>

#include <algorithm>
#include <memory>
#include <numeric>

#include "assay/opinfo/families/families.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

struct Order {
  bool descending;
  bool stable;  ///< Ties keep their order.
  bool sorted;  ///< If not, the leading members may come in any order.
};

using Key = std::int64_t;

/// Keys rise in the order that is asked for. A NaN is greater than any number.
Key key_of(const Number& x, bool descending) {
  // The bits of a double rise with its magnitude.
  const auto magnitude = std::bit_cast<Key>(std::abs(x.re));
  const Key key = is_exact(x.dtype) ? x.integer()
                  : x.is_nan()      ? INT64_MAX
                  : x.re < 0        ? -magnitude
                                    : magnitude;
  return descending ? ~key : key;
}

/// One line in order.
struct Ranking {
  Ranking(const Sequence& line, Order order) : members(line.size()), tiers(members.size()) {
    struct Entry {
      Key key;
      std::int64_t member;
    };
    std::vector<Entry> entries;
    entries.reserve(members.size());
    line.for_each([&](const Number& x) {
      entries.push_back({key_of(x, order.descending), std::ssize(entries)});
      is_certain = is_certain && x.radius == 0;
    });
    std::ranges::sort(entries, {},
                      [](const Entry& entry) { return std::pair(entry.key, entry.member); });
    std::ranges::transform(entries, members.begin(), &Entry::member);
    // A backend that flushes subnormals may see ties that the keys do not have.
    for (std::size_t rank = 1; is_certain && rank < members.size(); ++rank) {
      const bool tied = !order.stable && entries[rank - 1].key == entries[rank].key;
      tiers[members[rank]] = tiers[members[rank - 1]] + (tied ? 0 : 1);
    }
  }

  std::int64_t tier_at(std::int64_t rank) const { return tiers[members[rank]]; }

  bool is_tied(std::int64_t rank) const {
    return (rank > 0 && tier_at(rank - 1) == tier_at(rank)) ||
           (rank + 1 < std::ssize(members) && tier_at(rank + 1) == tier_at(rank));
  }

  Shape members;  ///< By rank, with ties in their original order.
  Shape tiers;    ///< By member. Those of one tier may change places.
  bool is_certain = true;
};

/// The members that the backend's indices name. Throws Violation unless they may lead the line.
Shape checked_choice(const Sequence& indices, const Ranking& right, Order order) {
  Shape members;
  std::vector<bool> taken(right.members.size());
  indices.for_each([&](const Number& index) {
    const std::int64_t member = index.integer();
    members.push_back(member);
    if (member < 0 || member >= std::ssize(taken) || taken[member]) {
      throw Violation(fmt::format("the index {} is out of range, or comes twice", member));
    }
    taken[member] = true;
  });
  Shape in_order = members;
  if (!order.sorted) {
    std::ranges::sort(in_order, {}, [&](std::int64_t member) { return right.tiers[member]; });
  }
  for (std::int64_t rank = 0; rank < std::ssize(members); ++rank) {
    if (right.tiers[in_order[rank]] != right.tier_at(rank)) {
      throw Violation(fmt::format("the index of rank {} is {}, expected {}{}", rank, in_order[rank],
                                  right.members[rank], right.is_tied(rank) ? " or a tie" : ""));
    }
  }
  return members;
}

/// The values and indices of the leading members of each line along `dim`.
Expected leading(const Arguments& arguments, const Shape& sizes, Order order) {
  const Operand& self = arguments.tensor("self");
  const Shape dims = {arguments.integer("dim")};
  const Grouped lines(self, Groups(self.sizes, dims));
  const auto ranking =
      lines.memoize([order](const Sequence& line) { return Ranking(line, order); });
  const Groups results(sizes, dims);
  const std::int64_t length = results.length();

  // The backend's members, line after line.
  const auto chosen = std::make_shared<Shape>();
  if (!arguments.choices.empty() && length > 0) {
    const Grouped indices(arguments.choices.back(), results);
    for (std::int64_t line = 0, count = results.count(); line < count; ++line) {
      std::ranges::copy(checked_choice(indices[line], ranking(line), order),
                        std::back_inserter(*chosen));
    }
  }
  const auto value = [=](std::int64_t i) {
    if (!chosen->empty()) {
      return lines[i / length][(*chosen)[i]];
    }
    const Ranking& right = ranking(i / length);
    const Number x =
        open_if(!order.sorted || !right.is_certain, lines[i / length][right.members[i % length]]);
    return right.is_tied(i % length) ? with_any_zero_sign(x) : x;
  };
  const auto index = [=](std::int64_t i) {
    if (!chosen->empty()) {
      return exactly(Dtype::int64, (*chosen)[i]);
    }
    const Ranking& right = ranking(i / length);
    return open_if(!order.sorted || right.is_tied(i % length),
                   exactly(Dtype::int64, right.members[i % length]));
  };
  const Geometry places = results.places(length, 1);
  return {select(generate(self.dtype, sizes, value), places),
          select(generate(Dtype::int64, sizes, index), places)};
}

Meta leading_meta(const Arguments& arguments, const Shape& sizes) {
  const Operand& self = arguments.tensor("self");
  Meta meta(Result{self.dtype, sizes},
            {.line = Groups(self.sizes, {arguments.integer("dim")}).length()});
  meta.results.push_back({Dtype::int64, sizes});
  meta.follows_choices = true;
  return meta;
}

/// Returns the length of a line.
std::int64_t draw_lines(Draw& draw) {
  TensorSpec self = draw.tensor("self", draw.shape());
  const Shape& sizes = self.geometry.sizes;
  const std::int64_t axis = draw.axis("dim", sizes);
  const std::int64_t length = sizes.empty() ? 1 : sizes[axis];
  // Seeded values repeat, which would leave a long line with few different ones.
  if (self.fill.kind == Values::normal && length > 100 && draw.maybe("no ties")) {
    self.fill = {Values::distinct, {length, std::ssize(sizes) - axis}};
    draw.set("self", self);
  }
  return length;
}

void draw_sort(Draw& draw) {
  draw_lines(draw);
  draw.flag("descending");
  if (draw.takes("stable")) {
    draw.set("stable", draw.pick<Argument>("stable", {Scalar(true), Scalar(false), {}}));
  }
}

Meta sort_meta(const Arguments& arguments) {
  return leading_meta(arguments, arguments.tensor("self").sizes);
}

Expected sort(const Arguments& arguments, const Meta& meta) {
  return leading(arguments, meta.sizes(),
                 {arguments.flag("descending"), arguments.flag("stable"), true});
}

void draw_topk(Draw& draw) {
  const std::int64_t length = draw_lines(draw);
  // Kernels select a few of many in another way than most of them.
  draw.set_int("k", draw.flaw("k too large") ? length + 1
                    : draw.flaw("negative k")
                        ? -1
                        : std::min(length, draw.pick("k", {(length + 1) / 2, 1L, 3L, length, 0L})));
  draw.flag("largest");
  draw.flag("sorted");
}

Meta topk_meta(const Arguments& arguments) {
  const Operand& self = arguments.tensor("self");
  const std::int64_t axis = axis_of(arguments.integer("dim"), self.rank());
  const std::int64_t k = arguments.integer("k");
  Shape sizes = self.sizes;
  require(k >= 0 && k <= (sizes.empty() ? 1 : sizes[axis]), "k is out of range");
  if (sizes.empty()) {
    specified_if(k == 1);  // A 0-dim result cannot be empty.
  } else {
    sizes[axis] = k;
  }
  return leading_meta(arguments, sizes);
}

Expected topk(const Arguments& arguments, const Meta& meta) {
  return leading(arguments, meta.sizes(),
                 {arguments.flag("largest"), false, arguments.flag("sorted")});
}

void topk_dimensions(Sites& sites) {
  line_dimensions(sites);
  sites.add("k", "k");
  sites.follow("k", "self", sites.arguments().integer("dim"), 1);
  sites.tile(Tiling::batch, "k");
  // Sampling from logits, a beam, a search for neighbours, and the experts of a token.
  sites.models.sizes = {"k=50 outer=2 N=4096 inner=2", "k=17 outer=1 N=256 inner=64",
                        "k=300 outer=4 N=768 inner=2", "k=8 outer=32 N=64 inner=2"};
}

}  // namespace

std::vector<OpInfo> sort_families() {
  return {
      {.family = "sort",
       .dtypes = dtypes::ordered,
       .draw = draw_sort,
       .meta = sort_meta,
       .eval = sort,
       .dimensions = line_dimensions,
       .roles = {{"indices", Role::index}}},
      {.family = "topk",
       .dtypes = dtypes::real_numbers,
       .draw = draw_topk,
       .meta = topk_meta,
       .eval = topk,
       .dimensions = topk_dimensions,
       .roles = {{"indices", Role::index}}},
  };
}

}  // namespace assay::opinfo
