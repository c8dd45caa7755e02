#include "assay/conformance/worker/protocol.h"

#include <stdexcept>

namespace assay::conformance {
namespace {

constexpr std::uint32_t max_message_bytes = 1 << 28;

// One list of fields serves both directions.
void fields(auto& wire, BackendInfo& x) {
  wire(x.name, x.version, x.device, x.capabilities, x.max_rank, x.alignment, x.max_workers);
}
void fields(auto& wire, BrokenRule& x) { wire(x.text); }
void fields(auto& wire, WrongElements& x) {
  wire(x.kind, x.count, x.ulps, x.index, x.coordinates, x.expected, x.actual, x.expected_is_finite,
       x.bound, x.error, x.factor);
}
void fields(auto& wire, WrongProperty& x) { wire(x.property, x.expected, x.actual); }
void fields(auto& wire, WrongStatus& x) { wire(x.status, x.error, x.broken_rule); }
void fields(auto& wire, LostProcess& x) { wire(x.signal, x.cause); }
void fields(auto& wire, ErrorMap& x) {
  wire(x.matrix, x.rows, x.columns, x.cell_rows, x.cell_columns, x.cells);
}
void fields(auto& wire, Defect& x) { wire(x.symptom, x.subject, x.detail, x.excerpt, x.map); }
void fields(auto& wire, Failure& x) { wire(x.defects, x.context, x.culprit); }
void fields(auto& wire, Verdict& x) {
  wire(x.outcome, x.error.dtype, x.error.ulps, x.error.share, x.elements.all, x.elements.judged,
       x.failure, x.undeclared, x.served_by);
}
void fields(auto& wire, Greeting& x) { wire(x.error, x.preflight_failure, x.info); }
void fields(auto& wire, Request& x) { wire(x.kind, x.items, x.calls, x.ulps); }
void fields(auto& wire, Reply& x) {
  wire(x.verdicts, x.kernels, x.lacking, x.limits, x.seconds, x.spent);
}

// A plug-in can scribble over a worker's heap, so no enumerator is taken on trust.
constexpr std::size_t enumerators(Outcome) { return 5; }
constexpr std::size_t enumerators(Request::Kind) { return 5; }
constexpr std::size_t enumerators(Symptom) { return symptom_names.size(); }
constexpr std::size_t enumerators(Wrongness) { return wrongness_names.size(); }
constexpr std::size_t enumerators(Kernel) { return kernel_names.size(); }
constexpr std::size_t enumerators(Dtype) { return dtype_table.size(); }

template <bool Reading>
struct Wire {
  std::string written;
  std::string_view unread;

  void operator()(auto&... values) { (one(values), ...); }

  void bytes(void* data, std::size_t count) {
    if constexpr (Reading) {
      need(count);
      std::memcpy(data, unread.data(), count);
      unread.remove_prefix(count);
    } else {
      written.append(static_cast<const char*>(data), count);
    }
  }

  void need(std::size_t count) const {
    if (Reading && count > unread.size()) {
      throw std::length_error("a message is cut short");
    }
  }

  template <class... Alternatives>
  void one(std::variant<Alternatives...>& value) {
    auto index = static_cast<std::uint8_t>(value.index());
    one(index);
    if constexpr (Reading) {
      if (index >= sizeof...(Alternatives)) {
        throw std::length_error("a message has an impossible value");
      }
      value = std::array{std::variant<Alternatives...>(Alternatives())...}[index];
    }
    std::visit([this](auto& alternative) { this->one(alternative); }, value);
  }

  template <class T>
  void one(std::optional<T>& value) {
    auto given = static_cast<std::uint8_t>(value.has_value());
    one(given);
    if (given != 0) {
      one(value ? *value : value.emplace());
    }
  }

  template <class T>
  void one(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      bytes(&value, sizeof value);
      if constexpr (Reading && std::is_enum_v<T>) {
        if (static_cast<std::size_t>(value) >= enumerators(value)) {
          throw std::length_error("a message has an impossible value");
        }
      }
    } else if constexpr (requires { value.resize(0); }) {
      auto count = static_cast<std::uint32_t>(value.size());
      one(count);
      need(count);
      value.resize(count);
      if constexpr (std::is_same_v<T, std::string>) {
        bytes(value.data(), count);
      } else {
        for (auto& item : value) {
          one(item);
        }
      }
    } else {
      fields(*this, value);
    }
  }
};

}  // namespace

template <class Message>
std::string frame(const Message& message) {
  Wire<false> wire{.written = std::string(sizeof(std::uint32_t), '\0')};
  wire(const_cast<Message&>(message));
  const auto length = static_cast<std::uint32_t>(wire.written.size());
  std::memcpy(wire.written.data(), &length, sizeof length);
  return std::move(wire.written);
}

template <class Message>
std::optional<Message> unframe(std::string& received) {
  std::uint32_t length = 0;
  if (received.size() < sizeof length) {
    return std::nullopt;
  }
  std::memcpy(&length, received.data(), sizeof length);
  if (length < sizeof length || length > max_message_bytes) {
    throw std::length_error("a message has an impossible length");
  }
  if (received.size() < length) {
    return std::nullopt;
  }
  Wire<true> wire{.unread =
                      std::string_view(received).substr(sizeof length, length - sizeof length)};
  Message message;
  wire(message);
  received.erase(0, length);
  return message;
}

template std::string frame(const Greeting&);
template std::string frame(const Request&);
template std::string frame(const Reply&);
template std::optional<Greeting> unframe(std::string&);
template std::optional<Request> unframe(std::string&);
template std::optional<Reply> unframe(std::string&);

}  // namespace assay::conformance
