// What random operators share: their generator, and the variates of each distribution.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"

namespace assay::opinfo {

/// A coin that is tossed with too few random bits is furthest off at a small chance.
inline constexpr double rare_chance = 0.003;

/// None or a seed.
void draw_generator(Draw& draw);

/// The Meta of a result that is drawn at random.
Meta random_meta(Dtype dtype, Shape sizes);

/// Draws from [from, to). The parts of a complex element are two draws.
Expected uniform_draws(Dtype dtype, const Shape& sizes, double from, double to);

/// Draws with these means and real deviations, of one shape. The parts of a complex element are two
/// draws with half the variance each.
Expected normal_draws(const Array& mean, const Array& deviation);

/// Draws that are 1 with these chances, and otherwise 0.
Expected coin_draws(Dtype dtype, const Array& chances);

/// The numbers below `count`, in any order.
Expected permutation_draws(Dtype dtype, std::int64_t count);

}  // namespace assay::opinfo
