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

/// What a backend declares, asked once and remembered.
class Support {
 public:
  explicit Support(Backend& backend) : backend_(backend) {}

  /// False too for a dtype that the overload is not specified for.
  bool takes(const Schema& schema, Dtype dtype);

  /// Throws Undeclared unless the backend offers all that the case needs.
  void require(const Case& item, const opinfo::Expected& expected);
  /// The same for an overload that a check uses on the side.
  void require(std::string_view overload, Dtype dtype);
  void require(std::uint64_t capability, std::string_view what) const;

 private:
  enum class Answer : std::uint8_t { unasked, unspecified, no, yes };

  Answer answer(const Schema& schema, Dtype dtype);
  Answer ask(const Schema& schema, Dtype dtype);
  void require_geometry(Dtype dtype, const opinfo::Geometry& geometry) const;

  Backend& backend_;
  std::unordered_map<const Schema*, std::array<Answer, dtype_table.size()>> answers_;
};

}  // namespace assay::conformance
