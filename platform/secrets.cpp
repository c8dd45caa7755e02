#include "assay/platform/secrets.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <array>
#include <vector>

#include "assay/platform/names.h"

namespace assay {
namespace {

constexpr std::string_view mask = "***";
constexpr std::size_t shortest_echo = 4;

/// A key is secret if one of its words matches one of these, which `tokenizer` and `max_tokens` do
/// not.
constexpr auto secret_words = std::to_array<std::string_view>(
    {"*token",      "*secret",     "secrets", "*password", "*passwd",       "passphrase",
     "pass",        "pwd",         "key",     "*apikey",   "*accesskey",    "*secretkey",
     "*privatekey", "credential*", "creds",   "auth",      "authorization", "bearer",
     "jwt",         "cookie",      "sig",     "signature"});

bool is_secret_key(std::string_view key) {
  return std::ranges::any_of(words_of_name(key), [](const std::string& word) {
    return std::ranges::any_of(secret_words,
                               [&](std::string_view glob) { return glob_match(glob, word); });
  });
}

/// The length of the secret that follows `before` at the start of `rest`, or 0 if none does.
std::size_t secret_length(std::string_view before, std::string_view rest) {
  if (before.ends_with("://")) {
    // A password may hold any character unescaped, so it reaches to the last @.
    const std::string_view url = rest.substr(0, rest.find_first_of(" \t\n"));
    const std::string_view authority = url.substr(0, url.find('/'));
    const bool has_password = authority.find(':') < authority.find('@');
    const std::size_t at_sign = (has_password ? url : authority).rfind('@');
    return at_sign == url.npos ? 0 : at_sign;
  }
  if (!before.ends_with('=') && !before.ends_with(':')) {
    return 0;
  }
  before.remove_suffix(1);
  const std::size_t key_start = before.find_last_of("=:?&;,/") + 1;
  const bool is_scheme = rest.starts_with("//") && key_start > 0;
  if (is_scheme || before.substr(0, key_start).ends_with("://")) {
    return 0;
  }
  if (!is_secret_key(before.substr(key_start))) {
    return 0;
  }
  return key_start == 0 ? rest.size() : std::min(rest.find_first_of("&;,"), rest.size());
}

/// Views of the option, in order.
std::vector<std::string_view> secrets_in(std::string_view option) {
  std::vector<std::string_view> secrets;
  for (std::size_t at = 1; at < option.size(); ++at) {
    if (const std::size_t length = secret_length(option.substr(0, at), option.substr(at))) {
      secrets.push_back(option.substr(at, length));
      at += length;
    }
  }
  return secrets;
}

}  // namespace

std::string mask_option(std::string_view option) {
  std::string masked;
  const char* copied = option.data();
  for (const std::string_view secret : secrets_in(option)) {
    masked.append(copied, secret.begin()).append(mask);
    copied = secret.end();
  }
  return masked.append(copied, option.end());
}

std::string mask_option_distinctly(std::string_view option) {
  std::string masked = mask_option(option);
  if (masked == option) {
    return masked;
  }
  const auto checksum = ::crc32_z(0, reinterpret_cast<const Bytef*>(option.data()), option.size());
  return fmt::format("{}({:04x})", masked, checksum & 0xFFFF);
}

std::string mask_echoes(std::string text, std::span<const std::string> options) {
  std::vector<std::string_view> echoes;
  for (const std::string& option : options) {
    for (const std::string_view secret : secrets_in(option)) {
      // The last part of `user:password` or `Bearer token` may be repeated by itself.
      echoes.push_back(trim(secret));
      echoes.push_back(secret.substr(secret.find_first_of(": ") + 1));
    }
  }
  std::ranges::sort(echoes, std::greater(), &std::string_view::size);
  for (const std::string_view echo : echoes) {
    if (echo.size() >= shortest_echo) {
      text = replace_all(std::move(text), echo, mask);
    }
  }
  return text;
}

}  // namespace assay
