// Steers the values of a function's operand to places that the shared kinds of values seldom reach.
#pragma once

#include <string_view>
#include <vector>

namespace assay::opinfo {

class Draw;

struct Domain {
  struct Interval {
    double low;
    double high;
  };

  /// Where gradients are taken: well clear of poles and edges. If empty, anywhere.
  std::vector<Interval> smooth;
  /// Where the oracle states the gradient. Every dtype must hold these exactly.
  std::vector<double> kinks;
  /// Where the value is hard to get right: poles, zeros, edges, the onset of overflow.
  std::vector<double> landmarks;
};

/// Refills a floating tensor that has been drawn, or the floating members of a list. Samples for
/// gradients stay where the function is smooth or has a kink. Of the others, some with ordinary
/// values get ones on and just beside the kinks and landmarks.
void steer(Draw& draw, std::string_view name, const Domain& domain);

}  // namespace assay::opinfo
