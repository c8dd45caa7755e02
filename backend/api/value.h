// Makes and reads the ABI's tagged values. Lists and strings are borrowed, never copied.
#pragma once

#include <complex>
#include <cstdint>
#include <span>

#include "assay/api/abi.h"

namespace assay::abi {

/// A value of any tag whose payload is `as.integer`, or of none.
inline AssayValue tagged(std::uint32_t tag, std::int64_t integer = 0) {
  return {sizeof(AssayValue), tag, {.integer = integer}};
}

inline AssayValue none() { return tagged(ASSAY_TAG_NONE); }
inline AssayValue boolean(bool value) { return tagged(ASSAY_TAG_BOOL, value ? 1 : 0); }
inline AssayValue integer(std::int64_t value) { return tagged(ASSAY_TAG_INT, value); }
inline AssayValue real(double value) {
  return {sizeof(AssayValue), ASSAY_TAG_FLOAT, {.real = value}};
}
inline AssayValue complex(std::complex<double> value) {
  return {sizeof(AssayValue), ASSAY_TAG_COMPLEX, {.parts = {value.real(), value.imag()}}};
}
inline AssayValue tensor(AssayTensor* handle) {
  return {sizeof(AssayValue), ASSAY_TAG_TENSOR, {.tensor = handle}};
}
inline AssayValue string(const char* text) {
  return {sizeof(AssayValue), ASSAY_TAG_STRING, {.string = text}};
}
inline AssayValue ints(std::span<const std::int64_t> items) {
  return {sizeof(AssayValue), ASSAY_TAG_INT_LIST, {.ints = {items.data(), items.size()}}};
}
inline AssayValue list(std::span<const AssayValue> items) {
  return {sizeof(AssayValue), ASSAY_TAG_LIST, {.list = {items.data(), items.size()}}};
}

inline std::span<const std::int64_t> ints_of(const AssayValue& value) {
  return {value.as.ints.items, value.as.ints.count};
}
inline std::span<const AssayValue> items_of(const AssayValue& value) {
  return {value.as.list.items, value.as.list.count};
}

}  // namespace assay::abi
