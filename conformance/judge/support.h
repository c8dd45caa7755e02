#pragma once

#include <array>
#include <unordered_map>

#include "assay/conformance/backend.h"
#include "assay/conformance/cases/case.h"
#include "assay/opinfo/opinfo.h"

namespace assay::conformance {

/// Thrown when a case needs something that the backend does not declare.
struct Undeclared {
  std::string what;
};

/// How to find the dtypes of an overload for which the plug-in declares none.
enum class Probing : std::uint8_t {
  plain_call,   ///< Those in which a plain call is not refused as unsupported.
  other_calls,  ///< If that leaves none, those in which any of the `smoke` calls is not.
};

/// An ordinary call has elements and one dtype, so that no shortcut of a kernel can serve it.
bool is_ordinary(const opinfo::Call& call);

/// What a backend declares, asked once and remembered.
class Support {
 public:
  Support(Backend& backend, Probing probing) : backend_(backend), probing_(probing) {}

  /// False too for a dtype that the overload is not specified for.
  bool takes(const Schema& schema, Dtype dtype);

  /// Throws Undeclared unless the backend offers all that the case needs.
  void require(const Case& item, const opinfo::Expected& expected);
  /// The same for an overload that a check uses on the side.
  void require(std::string_view overload, Dtype dtype);
  void require(std::uint64_t capability, std::string_view what) const;

 private:
  enum class Answer : std::uint8_t { unasked, unspecified, no, yes };
  struct Answers {
    std::array<Answer, dtype_table.size()> by_dtype = {};
    std::array<std::string, dtype_table.size()> refusals;  ///< Of the plain calls.
    bool tried_other_calls = false;
  };

  Answer answer(const Schema& schema, Dtype dtype);
  Answer first_answer(const Schema& schema, Dtype dtype);
  Answer ask(const Schema& schema, Dtype dtype);
  void try_other_calls(const Schema& schema);
  /// The backend's words, if it refuses the call as unsupported.
  std::optional<std::string> refusal(const opinfo::Call& call);
  void require_geometry(Dtype dtype, const opinfo::Geometry& geometry) const;

  Backend& backend_;
  Probing probing_;
  std::unordered_map<const Schema*, Answers> answers_;
};

}  // namespace assay::conformance
