// Asks a reference that lives in Python. python/assay/_torch/subject.py is the other side.
#pragma once

#include <nlohmann/json.hpp>

#include "assay/opinfo/kernels/reference.h"

namespace assay::python {

using Json = nlohmann::ordered_json;

/// Takes a question and gives its answer, both as JSON. The answer is valid until the next call.
using Callback = const char* (*)(const char* question);

/// Text from the harness may quote bytes that are no UTF-8.
inline std::string text_of(const Json& json) {
  return json.dump(-1, ' ', true, Json::error_handler_t::replace);
}

Json to_json(const opinfo::Question& question);
opinfo::HostTensor tensor_from(const Json& json);
opinfo::Bound bound_from(const Json& json);

class PythonReference final : public opinfo::Reference {
 public:
  explicit PythonReference(Callback callback) : callback_(callback) {}

  opinfo::Answer answer(const opinfo::Question& question) override;

 private:
  Callback callback_;
};

}  // namespace assay::python
