#include "assay/client/session.h"

#include <dlfcn.h>

#include <stdexcept>
#include <utility>

#include "assay/api/schema.h"

namespace assay::client {
namespace {

Session* current_session = nullptr;

const AssayPlugin* load_plugin(const std::string& library) {
  void* handle = dlopen(library.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = handle != nullptr ? dlsym(handle, "assay_plugin") : nullptr;
  if (entry == nullptr) {
    throw std::runtime_error(dlerror());
  }
  return reinterpret_cast<decltype(&assay_plugin)>(entry)();
}

struct LiteralToValue {
  Value operator()(std::monostate /*none*/) const { return {}; }
  Value operator()(const std::string& text) const { return text.c_str(); }
  Value operator()(const auto& other) const { return other; }
};

std::vector<AssayTensor*> handles_of(const std::vector<Tensor>& tensors) {
  std::vector<AssayTensor*> handles;
  handles.reserve(tensors.size());
  for (const Tensor& tensor : tensors) {
    handles.push_back(tensor.handle());
  }
  return handles;
}

}  // namespace

Session::Session(const std::string& library, const std::vector<std::string>& options)
    : plugin_(load_plugin(library)), previous_(current_session) {
  std::vector<const char*> texts;
  texts.reserve(options.size());
  for (const std::string& option : options) {
    texts.push_back(option.c_str());
  }
  check(plugin_->open(texts.data(), texts.size(), &backend_));
  current_session = this;
}

Session::~Session() {
  plugin_->close(backend_);
  current_session = previous_;
}

Session& Session::current() { return *current_session; }

void Session::check(AssayStatus status) const {
  if (status != ASSAY_OK) {
    throw Refusal(status, plugin_->last_error(backend_));
  }
}

Value Value::from_abi(const AssayValue& value, Tensor (*tensor_from)(AssayTensor*)) {
  switch (value.tag) {
    case ASSAY_TAG_TENSOR:
      return tensor_from(value.as.tensor);
    case ASSAY_TAG_STRING:
      return value.as.string;
    case ASSAY_TAG_INT_LIST:
      return Ints(abi::ints_of(value).begin(), abi::ints_of(value).end());
    case ASSAY_TAG_LIST: {
      List items;
      for (const AssayValue& item : abi::items_of(value)) {
        items.push_back(from_abi(item, tensor_from));
      }
      return items;
    }
    default:
      return value;
  }
}

AssayValue Value::to_abi_value(std::vector<std::vector<AssayValue>>& lists) const {
  switch (tag()) {
    case ASSAY_TAG_TENSOR:
      return abi::tensor(tensor().handle());
    case ASSAY_TAG_STRING:
      return abi::string(text().c_str());
    case ASSAY_TAG_INT_LIST:
      return abi::ints(ints());
    case ASSAY_TAG_LIST: {
      std::vector<AssayValue> items;
      for (const Value& item : list()) {
        items.push_back(item.to_abi_value(lists));
      }
      return abi::list(lists.emplace_back(std::move(items)));
    }
    default:
      return std::get<AssayValue>(held_);
  }
}

std::uint32_t Value::tag() const {
  if (const auto* plain = std::get_if<AssayValue>(&held_)) {
    return plain->tag;
  }
  if (std::holds_alternative<Tensor>(held_)) {
    return ASSAY_TAG_TENSOR;
  }
  if (std::holds_alternative<Ints>(held_)) {
    return ASSAY_TAG_INT_LIST;
  }
  return std::holds_alternative<List>(held_) ? ASSAY_TAG_LIST : ASSAY_TAG_STRING;
}

Real Value::real() const {
  const AssayValue& plain = std::get<AssayValue>(held_);
  if (plain.tag == ASSAY_TAG_COMPLEX) {
    return plain.as.parts[0];
  }
  return plain.tag == ASSAY_TAG_FLOAT ? plain.as.real : static_cast<Real>(plain.as.integer);
}

std::vector<Tensor> Value::tensors() const {
  if (is_tensor()) {
    return {tensor()};
  }
  std::vector<Tensor> found;
  if (const auto* items = std::get_if<List>(&held_)) {
    for (const Value& item : *items) {
      if (item.is_tensor()) {
        found.push_back(item.tensor());
      }
    }
  }
  return found;
}

List with_defaults(const std::string& overload, List arguments) {
  if (const Schema* schema = find_schema(overload)) {
    for (std::size_t i = arguments.size(); i < schema->parameters.size(); ++i) {
      arguments.push_back(
          std::visit(LiteralToValue(), schema->parameters[i].default_value.value()));
    }
  }
  return arguments;
}

List call_for_all(const std::string& overload, const List& arguments) {
  const Session& session = Session::current();
  const AssayOperator* op = nullptr;
  session.invoke(&AssayPlugin::lookup, overload.c_str(), &op);

  const List complete = with_defaults(overload, arguments);
  std::vector<std::vector<AssayValue>> lists;
  std::vector<AssayValue> boxed;
  for (const Value& argument : complete) {
    boxed.push_back(argument.to_abi_value(lists));
  }
  const AssayValue* results = nullptr;
  std::size_t count = 0;
  session.invoke(&AssayPlugin::call, op, boxed.data(), boxed.size(), &results, &count);
  const Value adopted =
      Value::from_abi(abi::list({results, count}), [](AssayTensor* own) { return Tensor(own); });
  if (session.plugin().sync != nullptr) {
    session.invoke(&AssayPlugin::sync);
  }
  return adopted.list();
}

Tensor call(const std::string& overload, const List& arguments) {
  return call_for_all(overload, arguments).at(0).tensor();
}

Gradients grad(const std::vector<Tensor>& outputs, const std::vector<Tensor>& cotangents,
               const std::vector<Tensor>& inputs, bool create_graph) {
  std::vector<AssayTensor*> found(inputs.size());
  Session::current().invoke(
      &AssayPlugin::grad, handles_of(outputs).data(), handles_of(cotangents).data(), outputs.size(),
      handles_of(inputs).data(), inputs.size(), create_graph ? 1 : 0, found.data());
  Gradients gradients;
  for (AssayTensor* handle : found) {
    gradients.push_back(handle != nullptr ? std::optional(Tensor(handle)) : std::nullopt);
  }
  return gradients;
}

}  // namespace assay::client
