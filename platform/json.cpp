#include "assay/platform/json.h"

#include <charconv>
#include <cmath>
#include <deque>
#include <nlohmann/json.hpp>

#include "assay/platform/error.h"
#include "assay/platform/files.h"

namespace assay {

/// A file's values in the order in which they are written, at eight bytes each and their text. A
/// tree of nlohmann's values takes over twenty times the size of some files.
class JsonDocument final : public nlohmann::json::json_sax_t {
 public:
  /// A literal is a number, true, false or null. An object's children are keys and values in turn.
  enum Kind : std::uint8_t { literal, quoted, array, object };

  /// Keeps the places of values and of their text within the widths of `Value`.
  static constexpr std::size_t max_bytes = std::size_t{1} << 30;

  Kind kind(std::size_t place) const { return values_[place].kind; }
  /// The place after the value and all that it holds. Its first child is at `place + 1`.
  std::size_t end(std::size_t place) const { return values_[place].end; }
  std::string_view text(std::size_t place) const {
    const std::size_t start = place == 0 ? 0 : values_[place - 1].text_end;
    return std::string_view(texts_).substr(start, values_[place].text_end - start);
  }

  bool null() override { return add(literal, "null"); }
  bool boolean(bool value) override { return add(literal, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override { return add(literal, std::to_string(value)); }
  bool number_unsigned(std::uint64_t value) override { return add(literal, std::to_string(value)); }
  bool number_float(double /*value*/, const std::string& text) override {
    return add(literal, text);
  }
  bool string(std::string& text) override { return add(quoted, text); }
  bool key(std::string& text) override { return add(quoted, text); }
  bool binary(binary_t& /*bytes*/) override { return false; }
  bool start_array(std::size_t /*size*/) override { return open(array); }
  bool start_object(std::size_t /*size*/) override { return open(object); }
  bool end_array() override { return close(); }
  bool end_object() override { return close(); }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const nlohmann::json::exception& error) override {
    const std::string_view message = error.what();
    throw UserError("{}", message.substr(message.find(' ') + 1, 200));
  }

 private:
  static constexpr std::size_t max_depth = 32;

  struct Value {
    Kind kind : 2;
    std::uint32_t end : 30;
    std::uint32_t text_end;
  };

  bool add(Kind kind, std::string_view text) {
    texts_ += text;
    values_.push_back({kind, static_cast<std::uint32_t>(values_.size() + 1),
                       static_cast<std::uint32_t>(texts_.size())});
    return true;
  }

  bool open(Kind kind) {
    if (unclosed_.size() > max_depth) {
      throw UserError("it is nested too deeply");
    }
    unclosed_.push_back(values_.size());
    return add(kind, "");
  }

  bool close() {
    values_[unclosed_.back()].end = values_.size();
    unclosed_.pop_back();
    return true;
  }

  std::deque<Value> values_;  ///< Unlike a vector, it grows without a second copy.
  std::string texts_;
  std::vector<std::size_t> unclosed_;
};

namespace {

/// Of a list's items, or of an object's keys and values. No file that Assay writes comes near it.
constexpr std::size_t max_children = std::size_t{1} << 22;

}  // namespace

std::optional<std::size_t> JsonField::find(std::string_view key) const {
  std::optional<std::size_t> found;
  if (document_->kind(place_) == JsonDocument::object) {
    for (std::size_t at = place_ + 1; at < document_->end(place_); at = document_->end(at + 1)) {
      found = document_->text(at) == key ? at + 1 : found;
    }
  }
  return found;
}

std::vector<JsonField> JsonField::children() const {
  std::vector<JsonField> children;
  for (std::size_t at = place_ + 1; at < document_->end(place_); at = document_->end(at)) {
    if (children.size() == max_children) {
      require(false, fmt::format("shorter: the limit is {} values", max_children));
    }
    children.emplace_back(*document_, at);
  }
  return children;
}

std::string JsonField::path() const {
  std::string path;
  for (std::size_t parent = 0; parent != place_;) {
    std::size_t child = parent + 1;
    std::size_t index = 0;
    for (; document_->end(child) <= place_; child = document_->end(child)) {
      ++index;
    }
    path += document_->kind(parent) == JsonDocument::array
                ? fmt::format("[{}]", index)
                : fmt::format("{}{}", path.empty() ? "" : ".", document_->text(child - 1));
    parent = child;
  }
  return path.empty() ? "the file" : path;
}

bool JsonField::has(std::string_view key) const { return find(key).has_value(); }

JsonField JsonField::operator[](std::string_view key) const {
  const std::optional<std::size_t> found = find(key);
  if (!found) {
    require(false, fmt::format("an object with the key \"{}\"", key));
  }
  return {*document_, *found};
}

std::vector<JsonField> JsonField::items() const {
  require(document_->kind(place_) == JsonDocument::array, "a list");
  return children();
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  require(document_->kind(place_) == JsonDocument::object, "an object");
  const std::vector<JsonField> keys_and_values = children();
  std::vector<std::pair<std::string, JsonField>> members;
  members.reserve(keys_and_values.size() / 2);
  for (std::size_t i = 0; i < keys_and_values.size(); i += 2) {
    members.emplace_back(keys_and_values[i].text(), keys_and_values[i + 1]);
  }
  return members;
}

std::string_view JsonField::literal() const {
  return document_->kind(place_) == JsonDocument::literal ? document_->text(place_) : "";
}

std::string JsonField::text() const {
  require(document_->kind(place_) == JsonDocument::quoted, "a string");
  return std::string(document_->text(place_));
}

std::string JsonField::shown() const { return literal().empty() ? text() : std::string(literal()); }

bool JsonField::flag() const {
  require(literal() == "true" || literal() == "false", "true or false");
  return literal() == "true";
}

double JsonField::amount(double most) const {
  const std::string_view digits = literal();
  double value = NAN;
  std::from_chars(digits.begin(), digits.end(), value);
  if (!(value >= 0 && value <= most)) {
    require(false, most == 0x1p53 ? "a number from 0 to 2^53"
                                  : fmt::format("a number from 0 to {:g}", most));
  }
  return value;
}

std::int64_t JsonField::count(double most) const {
  const double value = amount(most);
  require(std::trunc(value) == value, "a whole number");
  return std::llround(value);
}

void JsonField::require(bool holds, std::string_view expected) const {
  if (!holds) {
    throw UserError("{} should be {}", path(), expected);
  }
}

void read_json(std::string_view text, std::string_view source, std::string_view command,
               const std::function<void(const JsonField&)>& read) {
  try {
    if (text.empty() || text.size() > JsonDocument::max_bytes) {
      throw UserError("it is {}", text.empty() ? "empty" : "larger than 1 GiB");
    }
    JsonDocument document;
    nlohmann::json::sax_parse(to_utf8(text, "it"), &document);
    read(JsonField(document, 0));
  } catch (const UserError& error) {
    throw UserError("{} is not a file from '{}': {}", source, command, error.what());
  }
}

}  // namespace assay
