#pragma once

#include <concepts>
#include <cstdint>
#include <string>

#include "assay/reference/core/element.h"
#include "assay/reference/core/list.h"

namespace assay::reference {

/// std::complex, without its header, which would add half a second to compiling each file.
template <class T>
concept StandardComplex = requires(const T& z) { T(z.real(), z.imag()); };

/// A Python number: a bool, an integer, a float or a complex.
class Scalar {
 public:
  Scalar(bool value) : integer_(value ? 1 : 0), category_(Category::boolean) {}
  template <std::integral T>
  Scalar(T value) : integer_(static_cast<std::int64_t>(value)), category_(Category::integer) {}
  Scalar(double value) : parts_{value, 0}, category_(Category::floating) {}
  Scalar(Complex<double> value) : parts_(value), category_(Category::complex) {}
  template <StandardComplex T>
  Scalar(T value) : Scalar(Complex<double>{value.real(), value.imag()}) {}
  Scalar(const void*) = delete;

  /// The element of this dtype at a host address.
  static Scalar read(const void* address, Dtype dtype);
  void write(void* address, Dtype dtype) const;

  Category category() const { return category_; }

  /// The dtype that holds every number of this category.
  Dtype dtype() const;

  template <class T>
  T to() const {
    if constexpr (StandardComplex<T>) {
      const auto parts = to<Complex<double>>();
      return T(parts.real, parts.imag);
    } else {
      return category_ <= Category::integer ? cast<T>(integer_) : cast<T>(parts_);
    }
  }

  /// Whether this is the given integer, in whichever category.
  bool equals(int value) const {
    return category_ <= Category::integer ? integer_ == value
                                          : parts_.real == value && parts_.imag == 0;
  }

  /// Refuses a number that overflows the dtype. `role` names it in the message.
  void check_fits(Dtype dtype, const char* role) const;

 private:
  union {
    std::int64_t integer_;
    Complex<double> parts_;
  };
  Category category_;
};

using ScalarList = List<Scalar>;

Scalar conj(const Scalar& value);

/// As Python prints it.
std::string text(const Scalar& value);

}  // namespace assay::reference
