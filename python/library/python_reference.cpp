#include "assay/python/library/python_reference.h"

#include "assay/conformance/worker/executor.h"
#include "assay/opinfo/call/call_text.h"

namespace assay::python {
namespace {

using namespace opinfo;

Json to_json(const HostTensor& tensor) {
  const auto& [sizes, strides, offset] = tensor.geometry;
  return {{"dtype", name(tensor.dtype)},
          {"shape", std::vector(sizes.begin(), sizes.end())},
          {"strides", std::vector(strides.begin(), strides.end())},
          {"offset", offset},
          {"extent", tensor.geometry.extent()},
          {"address", std::bit_cast<std::uintptr_t>(tensor.storage)}};
}

/// Each is a tensor, a word, a size or null.
Json arguments_of(const Question& question) {
  Json arguments = Json::array();
  auto operand = question.operands.begin();
  for (const Argument& argument : question.call->arguments) {
    if (std::holds_alternative<TensorSpec>(argument)) {
      arguments.push_back(to_json(*operand++));
    } else if (const auto* const size = std::get_if<Scalar>(&argument)) {
      arguments.push_back(std::get<std::int64_t>(*size));
    } else if (const auto* const word = std::get_if<std::string>(&argument)) {
      arguments.push_back(*word);
    } else {
      arguments.push_back(nullptr);
    }
  }
  return arguments;
}

template <class T>
const T* pointer_from(const Json& address) {
  return std::bit_cast<const T*>(address.get<std::uintptr_t>());
}

}  // namespace

Json to_json(const Question& question) {
  Json json = {{"overload", question.call->schema->name},
               {"key", question.key},
               {"arguments", arguments_of(question)},
               {"cotangents", Json::array()},
               {"tests_promises", question.tests_promises}};
  for (const HostTensor& cotangent : question.cotangents) {
    json["cotangents"].push_back(to_json(cotangent));
  }
  if (question.products) {
    constexpr std::array kinds = {"result", "argument", "gradient"};
    json["products"] = Json::array();
    for (const auto& [kind, argument, tensor] : *question.products) {
      json["products"].push_back({{"kind", kinds[static_cast<std::size_t>(kind)]},
                                  {"argument", argument},
                                  {"tensor", to_json(tensor)}});
    }
  }
  return json;
}

HostTensor tensor_from(const Json& json) {
  const auto sizes = json.at("shape").get<std::vector<std::int64_t>>();
  return {dtype_from_name(json.at("dtype").get<std::string>()).value(),
          Geometry::contiguous({sizes.begin(), sizes.end()}),
          pointer_from<std::byte>(json.at("address"))};
}

Bound bound_from(const Json& json) {
  return {json.at("subject"), tensor_from(json.at("centres")),
          pointer_from<double>(json.at("radii")), json.at("admits_zeros")};
}

Answer PythonReference::answer(const Question& question) {
  const char* const text = callback_(text_of(to_json(question)).c_str());
  if (text == nullptr) {
    throw conformance::Interrupted();
  }
  const Json json = Json::parse(text);
  Answer answer = {.error = json.value("error", ""), .is_finite = json.value("is_finite", true)};
  for (const Json& bound : json.value("bounds", Json::array())) {
    answer.bounds.push_back(bound.is_null() ? std::nullopt : std::optional(bound_from(bound)));
  }
  for (const Json& objection : json.value("objections", Json::array())) {
    answer.objections.push_back({objection.at(0), objection.at(1)});
  }
  return answer;
}

}  // namespace assay::python
