// The profiler's hot half: each thread appends raw words to blocks of its own, without locks.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <vector>

#include "assay/reference/dispatch/operator.h"

namespace assay::reference::profiler {

using Word = std::uint64_t;

/// Starts every item of a log. What follows it depends on the tag:
///
///   call              start and end time; then `count` arguments, as items
///   tensor            identity, offset, `count` sizes, `count` strides
///   a number          the Scalar
///   ints, string      `count` words or characters
///   tensors, scalars  `count` items
///   next_block        the address at which the log goes on
struct Header {
  static constexpr auto call = Value::Tag{0xfe};
  static constexpr auto next_block = Value::Tag{0xff};

  Value::Tag tag;
  std::uint8_t device;
  std::uint16_t code;  ///< An OperatorId, a tensor's dtype, or the value of an enumeration.
  std::uint32_t count;
};

inline constexpr std::size_t scalar_words = sizeof(Scalar) / sizeof(Word);
constexpr std::size_t string_words(std::size_t length) {
  return (length + sizeof(Word) - 1) / sizeof(Word);
}

/// One thread's calls in one session. Only that thread writes; another may read the first `calls`.
struct Log {
  std::uint64_t thread = 0;
  Word* first = nullptr;
  std::atomic<std::uint64_t> calls = 0;
  std::vector<std::unique_ptr<Word[]>> blocks;
};

/// Nanoseconds on a steady clock.
Word now();

/// Records one call, from `begin` until it is destroyed.
class Scope {
 public:
  Scope() = default;
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() {
    if (end_time_ != nullptr) {
      end();
    }
  }

  /// `out` arguments come first, as in the typed API.
  void begin(OperatorId id, List<Value> arguments);

 private:
  void end() noexcept;

  Word* end_time_ = nullptr;
  std::uint64_t session_;
};

/// Refuses a second session while one is open.
void open_session();
std::vector<std::shared_ptr<const Log>> close_session();

}  // namespace assay::reference::profiler
