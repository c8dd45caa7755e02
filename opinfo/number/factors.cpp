#include "assay/opinfo/number/factors.h"

#include "assay/opinfo/number/tape.h"

namespace assay::opinfo {

void Factors::assign(std::span<const Number> elements) {
  centres_.resize(elements.size());
  radii_.clear();
  numbers_.clear();
  place_on_tape_.reset();
  least_ = HUGE_VAL;
  greatest_ = 0;
  plain_ = small_integers_ = true;
  differentiated_ = false;
  for (std::size_t k = 0; k < elements.size(); ++k) {
    const Number x = round_operand(elements[k]);
    const double magnitude = std::abs(x.re);
    dtype_ = x.dtype;
    centres_[k] = x.re;
    if (x.radius != 0) {
      radii_.resize(elements.size());
      radii_[k] = x.radius + std::abs(x.re_tail);
    }
    least_ = magnitude > 0 ? std::min(least_, magnitude) : least_;
    greatest_ = std::max(greatest_, magnitude);
    small_integers_ = small_integers_ && is_small_integer(x);
    plain_ = plain_ && magnitude + x.radius < HUGE_VAL;
    differentiated_ = differentiated_ || x.node != 0;
  }
  plain_ = plain_ && !is_complex(dtype_) && (small_integers_ || !is_exact(dtype_));
  if (!plain_ || differentiated_) {
    std::ranges::transform(elements, std::back_inserter(numbers_), round_operand);
  }
}

Number Factors::operator[](std::size_t k) const {
  if (!numbers_.empty()) {
    return numbers_[k];
  }
  return {.re = centres_[k], .radius = radii_.empty() ? 0 : radii_[k], .dtype = dtype_};
}

std::size_t Factors::place_on_tape() const {
  if (!place_on_tape_) {
    std::vector<Number> elements(size());
    for (std::size_t k = 0; k < size(); ++k) {
      elements[k] = (*this)[k];
    }
    place_on_tape_ = Tape::current().add_vector(elements);
  }
  return *place_on_tape_;
}

}  // namespace assay::opinfo
