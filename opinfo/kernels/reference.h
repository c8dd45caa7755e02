// A kernel's own reference, which lives in the user's program. The harness hands it the operands
// and what the kernel made of them, and it answers with a bound for each element.
#pragma once

#include "assay/opinfo/call/call.h"

namespace assay::opinfo {

/// Elements in the harness's memory, or in that of the reference.
struct HostTensor {
  Dtype dtype = Dtype::float32;
  Geometry geometry;
  const std::byte* storage = nullptr;
};

/// A tensor that the kernel has made or written.
struct Product {
  enum class Kind : std::uint8_t { result, argument, gradient };

  Kind kind = Kind::result;
  std::string argument;  ///< Unless it is a result: the one that it is, or is the gradient for.
  HostTensor tensor;
};

struct Question {
  const Call* call = nullptr;
  /// Equal for two questions to which the reference gives the same results.
  std::string key;
  std::vector<HostTensor> operands;    ///< As they were before the call.
  std::vector<HostTensor> cotangents;  ///< One for each inexact result, if there are gradients.
  /// Empty if the kernel gave up. The question then is only whether it could have been judged.
  std::optional<std::vector<Product>> products;
  bool tests_promises = false;
};

struct Bound {
  std::string subject;  ///< What messages call the product.
  HostTensor centres;   ///< Contiguous, in float64 or int64.
  const double* radii = nullptr;
  bool admits_zeros = false;
};

struct Objection {
  std::string symptom;
  std::string text;
};

/// Its memory is valid until the next question.
struct Answer {
  std::string error;  ///< If not empty, why the reference gives no results.
  bool is_finite = true;
  std::vector<std::optional<Bound>> bounds;  ///< One for each product, unless it is not judged.
  std::vector<Objection> objections;         ///< What is wrong, but with no one element.
};

class Reference {
 public:
  Reference() = default;
  Reference(const Reference&) = delete;
  Reference& operator=(const Reference&) = delete;
  virtual ~Reference() = default;

  virtual Answer answer(const Question& question) = 0;
};

}  // namespace assay::opinfo
