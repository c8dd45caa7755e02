#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <unordered_map>
#include <vector>

#include "assay/opinfo/call/random.h"

namespace assay::opinfo {

enum class Cover : std::uint8_t {
  pairs,
  singles,  ///< Each choice is made once: for samples that are expensive.
  /// Endless random rows in which each choice is the plain one half of the time. A fast path needs
  /// a few things to be special and all the rest plain, which rows packed with pairs never are.
  near_plain,
};

/// Steers the choices that make up samples until every pair of choices has been made together.
///
/// Nothing is declared beforehand. A sample asks for a level of one factor after another, and what
/// it offers may depend on its earlier choices; each pair of an earlier choice and an offered level
/// becomes a goal. Each row pursues one open goal and makes its other choices greedily.
class Pairs {
 public:
  /// Bit i is set if level i is on offer.
  using Offer = std::uint64_t;
  static constexpr Offer first_levels(std::size_t count) { return ~Offer{0} >> (64 - count); }

  explicit Pairs(std::uint64_t seed, Cover cover = Cover::pairs) : random_(seed), cover_(cover) {}

  /// False when no goal is left that might still be reached.
  bool start_row();
  /// One of the levels on offer. `factor` is the hash of the factor's name.
  std::size_t choose(std::uint64_t factor, Offer offer);
  /// Records the row's pairs as covered, and says whether any was new. A row that turned out to be
  /// no valid sample is simply not accepted.
  bool accept_row();

 private:
  static constexpr std::size_t max_levels = 512;
  /// Rows spent on one goal before it is taken to be contradictory.
  static constexpr int most_tries = 16;

  struct Level {
    std::bitset<max_levels> offered_with;
    std::bitset<max_levels> covered_with;
  };
  struct Goal {
    int first;
    int second;
    int tries = 0;
  };

  int id_of(std::vector<int>& factor, std::size_t level);
  std::uint64_t merit(int level);

  Random random_;
  Cover cover_;
  std::unordered_map<std::uint64_t, std::vector<int>> factors_;
  std::vector<Level> levels_;
  std::vector<Goal> goals_;
  std::optional<Goal> goal_;
  std::vector<int> row_;
  /// Rows without a goal, which may come upon offers that no row has yet been made.
  int scouts_ = 32;
};

}  // namespace assay::opinfo
