// An activation and the operator that computes its gradient share their Scalars, samples and kinks,
// so one record specifies both.
#pragma once

#include "assay/opinfo/oracle/opinfo.h"
#include "assay/opinfo/patterns/domain.h"

namespace assay::opinfo {

/// The Scalars of a call, as numbers of the dtype that it is computed in.
struct Settings {
  Number operator[](std::string_view name) const { return cast(arguments.number(name), dtype); }

  const Arguments& arguments;
  Dtype dtype;
};

struct Activation {
  struct Formulas {
    UnaryFormula forward;
    /// Of the gradient, and of the forward operator's input or, where the schema says so, its
    /// result.
    BinaryFormula backward;
  };

  /// The families. Either may be empty.
  std::string_view forward;
  std::string_view backward;
  Formulas (*formulas)(const Settings&);
  /// Sets the arguments that are no tensors, and says where the function then has its kinks.
  Domain (*draw)(Draw&);
  /// Ends early for settings that have no result, if there are such.
  void (*check)(const Settings&) = nullptr;
  DtypeSet dtypes = dtypes::floating;
  /// Whether PyTorch differentiates the backward operator too.
  bool has_second_derivative = true;
  std::vector<std::string_view> words;
};

std::vector<OpInfo> families_of(const std::vector<Activation>& activations);

/// Sets a real Scalar to one of the `ordinary` values or, if the plan asks for such, of the `hard`
/// ones. Returns its value.
double draw_setting(Draw& draw, std::string_view name, std::initializer_list<Scalar> ordinary,
                    const std::vector<Scalar>& hard);

}  // namespace assay::opinfo
