// Keeping the secrets in KEY=VALUE options out of what is printed and reported.
//
// A secret is the value of a key such as `token`, `db_password` or `apiKey`. Within any other
// value, it is a URL's `user:password`, and the value of such a key in a query or connection
// string.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace assay {

/// The option with *** for each secret.
std::string mask_option(std::string_view option);

/// The same, followed by a checksum of what was masked, so that different options stay different.
/// Its 16 bits are too few to identify a secret by trying candidates.
std::string mask_option_distinctly(std::string_view option);

/// The text with *** wherever it repeats a secret of these options. Secrets of under four
/// characters are left, since any text has those by chance.
std::string mask_echoes(std::string text, std::span<const std::string> options);

}  // namespace assay
