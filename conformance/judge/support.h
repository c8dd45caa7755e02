#pragma once

#include <array>
#include <unordered_map>

#include "assay/conformance/case/case.h"
#include "assay/conformance/plugin/backend.h"
#include "assay/conformance/terms/limits.h"
#include "assay/opinfo/registry/specification.h"

namespace assay::conformance {

/// Thrown when a case needs something that the backend does not declare.
struct Undeclared {
  std::string what;
};

/// An overload for which the plug-in declares no dtypes has those in which a plain call is not
/// refused as unsupported. If that leaves none, it has those in which one of these calls is not.
using OtherCalls = std::vector<opinfo::Call> (*)(const Schema&, const Limits&);

/// What a backend declares, asked once and remembered.
class Support {
 public:
  /// `limits` hold besides those that the backend declares.
  explicit Support(Backend& backend, OtherCalls other_calls = nullptr, LimitTable limits = {})
      : backend_(backend), other_calls_(other_calls), given_limits_(std::move(limits)) {}

  const Limits& limits(const Schema& schema);
  /// Within the limits. Empty if there is none.
  std::optional<opinfo::Call> plain_call(const Schema& schema, Dtype dtype);

  /// False too for a dtype that the overload is not specified for.
  bool takes(const Schema& schema, Dtype dtype);
  /// Those that the plug-in says it lacks. To find out takes no call.
  std::vector<Dtype> undeclared_dtypes(const Schema& schema);

  /// Throws Undeclared unless the backend offers all that the call needs.
  void require(const opinfo::Call& call, const opinfo::Meta& meta);
  /// The same for a call that may lie outside the limits.
  void require_apart_from_limits(const opinfo::Call& call, const opinfo::Meta& meta);
  /// The same for an overload that a check uses on the side.
  void require(std::string_view overload, Dtype dtype);
  void require(std::uint64_t capability, std::string_view what) const;

 private:
  enum class Answer : std::uint8_t { unasked, unspecified, no, yes };
  struct Answers {
    std::array<Answer, dtype_table.size()> by_dtype = {};
    std::array<std::string, dtype_table.size()> refusals;  ///< Of the plain calls.
    bool tried_other_calls = false;
    std::optional<Limits> limits;
  };

  Answer answer(const Schema& schema, Dtype dtype);
  Answer first_answer(const Schema& schema, Dtype dtype);
  Answer ask(const Schema& schema, Dtype dtype);
  void try_other_calls(const Schema& schema);
  /// The backend's words, if it refuses the call as unsupported.
  std::optional<std::string> refusal(const opinfo::Call& call);
  void require_geometry(Dtype dtype, const opinfo::Geometry& geometry) const;

  Backend& backend_;
  OtherCalls other_calls_;
  LimitTable given_limits_;
  std::unordered_map<const Schema*, Answers> answers_;
};

}  // namespace assay::conformance
