// Reading the JSON files that Assay wrote, which anything may have happened to since.
#pragma once

#include <cstdint>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

class JsonDocument;

/// A value in a file, valid while that is being read. Each function throws UserError, naming the
/// path to the value, if it is not of the kind that the function reads.
class JsonField {
 public:
  JsonField(const JsonDocument& document, std::size_t place)
      : document_(&document), place_(place) {}

  bool has(std::string_view key) const;
  JsonField operator[](std::string_view key) const;
  std::vector<JsonField> items() const;
  std::vector<std::pair<std::string, JsonField>> members() const;

  std::string text() const;
  /// A string as it is, or a number, true, false or null as it is written.
  std::string shown() const;
  bool flag() const;
  /// From 0 to `most`.
  double amount(double most = 0x1p53) const;
  std::int64_t count(double most = 0x1p53) const;

  void require(bool holds, std::string_view expected) const;

 private:
  std::optional<std::size_t> find(std::string_view key) const;
  std::vector<JsonField> children() const;
  /// Empty unless the value is a number, true, false or null.
  std::string_view literal() const;
  /// Such as "cases[2].name".
  std::string path() const;

  const JsonDocument* document_;
  std::size_t place_;
};

/// Parses `text`, which may nest 32 deep, and hands its root to `read`. What either finds wrong is
/// thrown as UserError: "SOURCE is not a file from 'COMMAND': CAUSE".
void read_json(std::string_view text, std::string_view source, std::string_view command,
               const std::function<void(const JsonField&)>& read);

}  // namespace assay
