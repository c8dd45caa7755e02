// Holds back the launches of a _foreach_ call while they differ only in addresses, lengths and
// constants, and then makes them together. All other work on the device first calls `flush`, so
// nothing can tell but by the time.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "assay/reference/cuda/chunks.h"
#include "assay/reference/kernels/reduce.h"

namespace assay::reference::cuda {

/// Whether no member writes where another reads or writes. Operand 0 is the written one.
bool are_independent(const Walk& walk, std::span<const Chunk> members);

/// Open in its thread for as long as it lives. It must be flushed before it ends.
class Batch {
 public:
  Batch();
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;
  ~Batch();

  // Each of these three returns false if the caller must do the work itself, at once.

  static bool hold_map(const Program& program, const Walk& walk);
  static bool hold_reduction(const Reduction& reduction);

  /// A block that held launches may use must not be handed out again before they are made.
  static bool hold_release(void* block, std::size_t bytes);

  /// Launches whatever this thread holds back.
  static void flush();

 private:
  enum class Kind : bool { map, reduction };

  struct Release {
    void* block;
    std::size_t bytes;
  };

  void hold(Kind kind, const Program& program, const Walk& walk);
  bool joins(Kind kind, const Program& program, const Walk& walk) const;
  void launch(std::span<const Chunk> members) const;
  void launch_alone(const Chunk& member) const;
  void release_blocks() noexcept;

  Batch* outer_;
  Kind kind_ = Kind::map;
  Program program_ = {};
  std::optional<Walk> walk_;  ///< For a reduction, over its result and its terms.
  std::vector<Chunk> members_;
  std::vector<Release> releases_;
};

}  // namespace assay::reference::cuda
