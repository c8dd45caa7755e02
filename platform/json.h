// Reading the JSON files that Assay wrote, which anything may have happened to since.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

/// A value in a file, with the path to it. Each function throws UserError, naming that path, if the
/// value is not of the kind that it reads.
class JsonField {
 public:
  JsonField(const nlohmann::ordered_json& value, std::string path)
      : value_(value), path_(std::move(path)) {}

  bool has(std::string_view key) const;
  JsonField operator[](std::string_view key) const;
  std::vector<JsonField> items() const;
  std::vector<std::pair<std::string, JsonField>> members() const;

  std::string text() const;
  /// A string as it is, and anything else as JSON.
  std::string shown() const;
  bool flag() const;
  /// From 0 to `most`.
  double amount(double most = 0x1p53) const;
  std::int64_t count(double most = 0x1p53) const;

  void require(bool holds, std::string_view expected) const;

 private:
  const nlohmann::ordered_json& value_;
  std::string path_;
};

/// Parses `text`, which may nest 32 deep, and hands its root to `read`. What either finds wrong is
/// thrown as UserError: "SOURCE is not a file from 'COMMAND': CAUSE".
void read_json(std::string_view text, std::string_view source, std::string_view command,
               const std::function<void(const JsonField&)>& read);

}  // namespace assay
