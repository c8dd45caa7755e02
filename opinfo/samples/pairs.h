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
/// becomes a goal. Each row pursues one open goal and makes its other choices greedily. A level
/// that only ever leads to invalid samples is first avoided, and then given up.
class Pairs {
 public:
  /// Bit i is set if level i is on offer.
  using Offer = std::uint64_t;
  static constexpr std::size_t most_levels = 64;
  static constexpr Offer first_levels(std::size_t count) {
    return ~Offer{0} >> (most_levels - count);
  }

  explicit Pairs(std::uint64_t seed, Cover cover = Cover::pairs) : random_(seed), cover_(cover) {}

  /// False when no goal is left that might still be reached.
  bool start_row();
  /// A row without a goal, which serves only to see what is on offer.
  void start_aimless_row();
  /// One of the levels on offer. `factor` is the hash of the factor's name. An `expensive` level is
  /// taken only for the sake of a pair that is not yet covered.
  std::size_t choose(std::uint64_t factor, Offer offer, Offer expensive = 0);
  /// The same for a factor whose levels come before any other goal.
  std::size_t choose_essential(std::uint64_t factor, Offer offer);
  /// Whether a level of such a factor may still be reached, and no row has had it.
  bool lacks_essential() const;
  /// Whether the row has a pair that is not yet covered.
  bool row_is_new() const;
  /// Records the row's pairs as covered.
  void accept_row();
  /// The row is no valid sample.
  void reject_row();

 private:
  static constexpr std::size_t max_levels = 512;
  /// The rows spent on a pair, and on a level that no valid row has had, before giving it up.
  static constexpr int most_tries_of_pair = 10;
  static constexpr int most_tries_of_level = 20;

  using Levels = std::bitset<max_levels>;

  struct Level {
    Levels offered_with;
    Levels covered_with;
    bool proven = false;  ///< A valid row has had it.
    int rejections = 0;

    bool is_suspect() const { return !proven && rejections >= 2; }
  };
  struct Goal {
    int first;
    int second;
    std::size_t path;  ///< The place in `paths_` of the choices that led to the offer.
    int tries = 0;
  };

  /// How a row gets to where its goal is on offer.
  enum class Way : std::uint8_t {
    any,
    promising,  ///< By choices after which the goal's levels have been on offer.
    retraced,   ///< By the very choices that first led to it.
  };

  bool is_open(const Goal& goal) const;
  std::optional<Goal> take_turn(std::vector<Goal>& goals);
  int id_of(std::vector<int>& factor, std::size_t level);
  void note_offer(int level);
  Way next_way();
  std::uint64_t merit(int level, Way way, bool expensive);

  Random random_;
  Cover cover_;
  std::unordered_map<std::uint64_t, std::vector<int>> factors_;
  std::vector<Level> levels_;
  std::vector<Goal> essential_goals_;
  /// Single levels come before pairs, so that a few rows already have each of them.
  std::vector<Goal> single_goals_;
  std::vector<Goal> pair_goals_;
  std::vector<Levels> paths_;
  std::optional<Goal> goal_;
  /// The same choices, in order and as a set.
  std::vector<int> row_;
  Levels chosen_;
  /// Rows without a goal, which may come upon offers that no row has yet been made. A cover of
  /// singles has made few rows, and so needs more of these.
  int scouts_ = cover_ == Cover::singles ? 160 : 12;
};

}  // namespace assay::opinfo
