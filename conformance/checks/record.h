// A check is one record, in the file of its name. To add one, give it a name in case/case.h and a
// record here. Until it has both, the build fails.
#pragma once

#include "assay/conformance/checks/recipe.h"
#include "assay/conformance/judge/subject.h"

namespace assay::conformance {

/// The calls that judging a case makes.
enum class Procedure : std::uint8_t {
  one_call,
  invalid_call,
  backward,         ///< The call, and its gradient.
  double_backward,  ///< The same, and the gradient of that.
  program,          ///< The call among views and writes, and the gradient of it all.
  sequence,         ///< The call over and over, with its neighbours in between.
};

/// Its functions are references, so that none can be left out.
struct CheckRecord {
  Procedure procedure;
  /// Whether it has anything to say about the overload.
  bool (&applies)(const Schema&);
  /// Whether a valid call is one for it to judge.
  bool (&admits)(const opinfo::Call&, const opinfo::Meta&);
  checks::Recipes (&recipes)(const Schema&);
  /// May end early, as `verdict_of` allows.
  void (&judge)(Subject&, const Case&, Evidence&);

  std::uint64_t needs = 0;      ///< The ABI's capabilities, without which it has nothing to judge.
  bool needs_elements = false;  ///< It has nothing to judge where tensors have only shapes.
  /// Further recipes, if any, for the level `deep` and for huge cases.
  checks::Recipes (*sweeps)(const Schema&) = nullptr;
  checks::Recipes (*huge_recipes)(const Schema&) = nullptr;
};

namespace checks {

inline bool every_overload(const Schema&) { return true; }
inline bool every_call(const opinfo::Call&, const opinfo::Meta&) { return true; }

extern const CheckRecord values;
extern const CheckRecord out;
extern const CheckRecord inplace;
extern const CheckRecord alias;
extern const CheckRecord layout;
extern const CheckRecord promotion;
extern const CheckRecord strides;
extern const CheckRecord zero_sign;
extern const CheckRecord overlap;
extern const CheckRecord bounds;
extern const CheckRecord foreach;
extern const CheckRecord errors;
extern const CheckRecord grad;
extern const CheckRecord gradgrad;
extern const CheckRecord programs;
extern const CheckRecord repeat;
extern const CheckRecord limits;

}  // namespace checks
}  // namespace assay::conformance
