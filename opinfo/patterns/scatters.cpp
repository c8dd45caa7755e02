#include "assay/opinfo/patterns/scatters.h"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "assay/opinfo/number/product.h"
#include "assay/opinfo/number/sum.h"
#include "assay/opinfo/patterns/reductions.h"

namespace assay::opinfo {
namespace {

/// A selection turned round: for each element of the tensor, the entries that name it.
class Writers {
 public:
  explicit Writers(const Selection& selection)
      : entries_(count_of(selection.sizes)), first_(std::bit_ceil(entries_.size() + 1), none) {
    for (std::int64_t i = std::ssize(entries_) - 1; i >= 0; --i) {
      const std::int64_t place = selection.place(i);
      entries_[i] = {place, std::exchange(first_[bucket_of(place)], i)};
    }
  }

  /// In order. They are good until the next call.
  const Shape& of(std::int64_t place) {
    found_.clear();
    for (std::int64_t i = first_[bucket_of(place)]; i != none; i = entries_[i].next) {
      if (entries_[i].place == place) {
        found_.push_back(i);
      }
    }
    return found_;
  }

  /// The places that several entries name.
  Shape contested() {
    Shape places;
    for (std::int64_t i = 0; i < std::ssize(entries_); ++i) {
      std::int64_t first = first_[bucket_of(entries_[i].place)];
      while (entries_[first].place != entries_[i].place) {
        first = entries_[first].next;
      }
      if (first == i && of(entries_[i].place).size() > 1) {
        places.push_back(entries_[i].place);
      }
    }
    std::ranges::sort(places);
    return places;
  }

 private:
  static constexpr std::int64_t none = -1;
  struct Entry {
    std::int64_t place;
    std::int64_t next;  ///< In the same bucket.
  };

  std::size_t bucket_of(std::int64_t place) const {
    return (place + (place >> 11)) & (first_.size() - 1);
  }

  Shape found_;
  std::vector<Entry> entries_;
  /// A hash table, because the tensor may be huge and the selection small.
  std::vector<std::int64_t> first_;
};

/// `self`, in which each selected element becomes `change(element, entries)`.
template <class Change>
Array with_changes(const Array& self, std::shared_ptr<Writers> writers, Change change) {
  auto reader = [self, writers = std::move(writers), change = std::move(change)](
                    Run run, std::span<Number> block) mutable {
    self.read(run, block);
    for (std::size_t k = 0; k < block.size(); ++k) {
      if (const Shape& entries = writers->of(run[k]); !entries.empty()) {
        block[k] = change(block[k], entries);
      }
    }
  };
  return {self.dtype, self.sizes, std::move(reader)};
}

}  // namespace

Expected overwrite(const Array& self, const Selection& selection, const Array& values) {
  const auto writers = std::make_shared<Writers>(selection);
  Expected expected = with_changes(self, writers, [values](const Number&, const Shape& rivals) {
    return open_if(rivals.size() > 1, values[rivals.back()]);
  });
  expected.verify = [writers, values](std::span<const Array> got) {
    for (const std::int64_t place : writers->contested()) {
      const Number found = got.front()[place];
      const auto is_found = [&](std::int64_t entry) {
        return accepts(cast(values[entry], found.dtype), found);
      };
      if (std::ranges::none_of(writers->of(place), is_found)) {
        throw Violation(
            fmt::format("element {} is none of the values that are written to it", place));
      }
    }
  };
  return expected;
}

Array combine(const Array& self, const Selection& selection, const Array& values,
              Combination combination, bool include_self) {
  auto change = [=, combination = std::move(combination), terms = std::vector<Number>()](
                    const Number& own, const Shape& entries) mutable {
    terms.assign(include_self ? 1 : 0, own);
    for (const std::int64_t entry : entries) {
      terms.push_back(values[entry]);
    }
    return combination({own.dtype, terms});
  };
  return with_changes(self, std::make_shared<Writers>(selection), std::move(change));
}

Number scattered_sum(const Sequence& terms) {
  Sum sum = sum_of(terms);
  sum.may_store(terms.size());
  return sum.total();
}

Number scattered_product(const Sequence& terms) {
  Product product(terms.dtype, terms.dtype);
  terms.for_each([&](const Number& x) { product.multiply(x); });
  return product.total();
}

Number scattered_mean(const Sequence& terms) {
  const Dtype dtype = terms.dtype;
  const std::int64_t count = terms.size();
  if (!is_exact(dtype)) {
    // The count is accumulated too.
    Sum ones(dtype);
    ones.add(exactly(dtype, 1), count);
    ones.may_store(count);
    return count == 1 ? scattered_sum(terms) : scattered_sum(terms) / ones.total();
  }
  __extension__ __int128 total = 0;
  terms.for_each([&](const Number& x) { total += x.integer(); });
  const NumberFormat& range = format_of(dtype);
  if (count > range.greatest_integer || total < range.least_integer ||
      total > range.greatest_integer) {
    return left_open(exactly(dtype, 0));
  }
  return exactly(dtype, static_cast<std::int64_t>(total / count - (total % count < 0 ? 1 : 0)));
}

}  // namespace assay::opinfo
