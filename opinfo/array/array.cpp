#include "assay/opinfo/array/array.h"

#include <algorithm>
#include <numeric>

#include "assay/opinfo/number/several_steps.h"

namespace assay::opinfo {
namespace {

/// Has room for the patterns of the seeded fills, and stays in the second-level cache.
constexpr std::int64_t longest_table = 2048;
/// The blocks of a few operands stay in the first-level cache together.
constexpr std::int64_t block_length = 128;

}  // namespace

Array::Array(Dtype element_dtype, Shape shape, Reader reader, std::int64_t period)
    : dtype(element_dtype), sizes(std::move(shape)) {
  const std::int64_t all = count();
  source_ =
      std::make_shared<Source>(Source{std::move(reader), period > 0 ? std::min(period, all) : all});
}

Array::Array(Dtype element_dtype, Shape shape, std::vector<Number> elements)
    : dtype(element_dtype), sizes(std::move(shape)) {
  elements.resize(std::min(std::ssize(elements), count()));
  source_ = std::make_shared<Source>(Source{nullptr, std::ssize(elements), std::move(elements)});
}

std::span<const Number> Array::table() const {
  Source& source = *source_;
  if (source.table.empty() && source.period > 0 && source.period <= longest_table) {
    const SeveralSteps not_the_readers(false);
    std::vector<Number> table(source.period);
    source.reader({}, table);
    source.table = std::move(table);
  }
  return source.table;
}

Number Array::operator[](std::int64_t index) const {
  const std::vector<Number>& known = source_->table;
  if (static_cast<std::size_t>(index) < known.size()) {
    return known[index];
  }
  if (!known.empty()) {
    return known[index % known.size()];
  }
  Number element;
  read({index}, {&element, 1});
  return element;
}

void Array::read(Run run, std::span<Number> block) const {
  if (block.empty()) {
    return;
  }
  if (const std::span known = table(); !known.empty() && block.size() == 1) {
    block.front() =
        known[std::cmp_less(run.first, known.size()) ? run.first : run.first % known.size()];
  } else if (!known.empty()) {
    Cursor cursor(*this, run, std::ssize(block));
    for (Number& element : block) {
      element = cursor.next();
    }
  } else if (run.step == 0) {
    read({run.first}, block.first(1));
    std::ranges::fill(block.subspan(1), block.front());
  } else {
    const SeveralSteps not_the_readers(false);
    source_->reader(run, block);
  }
}

Array Array::reshaped(Shape new_sizes) const {
  Array result;
  result.dtype = dtype;
  result.sizes = std::move(new_sizes);
  result.source_ = source_;
  return result;
}

Array Array::tabulated() const {
  return table().empty() ? Array(dtype, sizes, elements_of(*this)) : *this;
}

Cursor::Cursor(const Array& array, Run run, std::int64_t count) : block_(array.table()) {
  if (block_.empty()) {
    array_ = &array;
    unread_ = run;
    unread_count_ = count;
    return;
  }
  const auto reduced = [&](std::size_t index) {
    return index < block_.size() ? index : index % block_.size();
  };
  place_ = reduced(run.first);
  stride_ = reduced(run.step);
}

void Cursor::advance() {
  if (array_ == nullptr) {
    place_ -= block_.size();
    return;
  }
  buffer_.resize(std::min(unread_count_, block_length));
  array_->read(unread_, buffer_);
  unread_.first = unread_[buffer_.size()];
  unread_count_ -= std::ssize(buffer_);
  block_ = buffer_;
  place_ = 0;
}

Array generate(Dtype dtype, Shape sizes, std::function<Number(std::int64_t)> element,
               std::int64_t period) {
  auto reader = [element = std::move(element)](Run run, std::span<Number> block) {
    for (std::size_t k = 0; k < block.size(); ++k) {
      block[k] = element(run[k]);
    }
  };
  return {dtype, std::move(sizes), std::move(reader), period};
}

Array by_lines(Dtype dtype, Shape sizes, std::int64_t length,
               std::function<const std::vector<Number>&(std::int64_t)> line, std::int64_t period) {
  auto reader = [length, line = std::move(line)](Run run, std::span<Number> block) {
    for (std::size_t k = 0; k < block.size();) {
      const std::vector<Number>& elements = line(run[k] / length);
      for (std::int64_t place = run[k] % length; place < length && k < block.size();
           place += run.step) {
        block[k++] = elements[place];
      }
    }
  };
  return {dtype, std::move(sizes), std::move(reader), period};
}

Array constant_array(Shape sizes, const Number& element) {
  return {element.dtype, std::move(sizes), std::vector{element}};
}

std::vector<Number> elements_of(const Array& array) {
  std::vector<Number> elements(array.count());
  array.read({}, elements);
  return elements;
}

bool any_element(const Array& array, const std::function<bool(const Number&)>& test) {
  Cursor cursor(array, {}, array.period());
  for (std::int64_t i = 0; i < array.period(); ++i) {
    if (test(cursor.next())) {
      return true;
    }
  }
  return false;
}

std::int64_t common_period(std::int64_t a, std::int64_t b) {
  std::int64_t multiple = 0;
  const bool overflows = a > 0 && __builtin_mul_overflow(a / std::gcd(a, b), b, &multiple);
  return overflows ? INT64_MAX : multiple;
}

}  // namespace assay::opinfo
