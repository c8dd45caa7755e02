// How the rules of an operator say that a call has no result. These exceptions only leave a rule
// early: `meta` hands what they say to its callers as a value.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace assay::opinfo {

/// The operator's semantics forbid these arguments: a backend must refuse them.
class Invalid : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The semantics say nothing of these arguments, so no case is made of them.
class Unspecified : public std::exception {};

/// The call is past a limit of the oracle, which only an id that a user has typed can be. The
/// message is the limit.
class TooLarge : public std::length_error {
 public:
  using std::length_error::length_error;
};

inline void require(bool condition, const char* otherwise) {
  if (!condition) {
    throw Invalid(otherwise);
  }
}

inline void specified_if(bool condition) {
  if (!condition) {
    throw Unspecified();
  }
}

/// An oracle computes elements only on demand, but describes every tensor of a list at once.
inline constexpr std::int64_t max_list_length = 1 << 17;

inline void limit_list_length(std::int64_t length) {
  if (length > max_list_length) {
    throw TooLarge(std::to_string(max_list_length) + " tensors in its result");
  }
}

}  // namespace assay::opinfo
