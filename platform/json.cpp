#include "assay/platform/json.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "assay/platform/error.h"
#include "assay/platform/files.h"

namespace assay {
namespace {

using Json = nlohmann::ordered_json;

/// Copying and printing a value recurse, so a file must not nest without limit.
bool limit_depth(int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
  if (depth > 32) {
    throw UserError("it is nested too deeply");
  }
  return true;
}

}  // namespace

bool JsonField::has(std::string_view key) const { return value_.contains(std::string(key)); }

JsonField JsonField::operator[](std::string_view key) const {
  if (!has(key)) {
    require(false, fmt::format("an object with the key \"{}\"", key));
  }
  return {value_.at(std::string(key)), fmt::format("{}.{}", path_, key)};
}

std::vector<JsonField> JsonField::items() const {
  require(value_.is_array(), "a list");
  std::vector<JsonField> items;
  for (const Json& item : value_) {
    items.emplace_back(item, fmt::format("{}[{}]", path_, items.size()));
  }
  return items;
}

std::vector<std::pair<std::string, JsonField>> JsonField::members() const {
  require(value_.is_object(), "an object");
  std::vector<std::pair<std::string, JsonField>> members;
  for (const auto& [key, value] : value_.items()) {
    members.emplace_back(key, JsonField(value, fmt::format("{}.{}", path_, key)));
  }
  return members;
}

std::string JsonField::text() const {
  require(value_.is_string(), "a string");
  return value_;
}

std::string JsonField::shown() const { return value_.is_string() ? text() : value_.dump(); }

bool JsonField::flag() const {
  require(value_.is_boolean(), "true or false");
  return value_;
}

double JsonField::amount(double most) const {
  if (!(value_.is_number() && value_ >= 0.0 && value_ <= most)) {
    require(false, most == 0x1p53 ? "a number from 0 to 2^53"
                                  : fmt::format("a number from 0 to {:g}", most));
  }
  return value_;
}

std::int64_t JsonField::count(double most) const {
  require(std::trunc(amount(most)) == amount(most), "a whole number");
  return std::llround(amount(most));
}

void JsonField::require(bool holds, std::string_view expected) const {
  if (!holds) {
    throw UserError("{} should be {}", path_.empty() ? "the file" : path_.substr(1), expected);
  }
}

void read_json(std::string_view text, std::string_view source, std::string_view command,
               const std::function<void(const JsonField&)>& read) {
  std::string problem;
  try {
    const Json root = Json::parse(to_utf8(text), limit_depth);
    read(JsonField(root, ""));
    return;
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    problem = text.empty() ? "it is empty" : message.substr(message.find(' ') + 1, 200);
  } catch (const UserError& error) {
    problem = error.what();
  }
  throw UserError("{} is not a file from '{}': {}", source, command, problem);
}

}  // namespace assay
