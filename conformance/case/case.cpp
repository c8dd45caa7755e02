#include "assay/conformance/case/case.h"

#include <algorithm>
#include <set>

#include "assay/opinfo/call/call_text.h"
#include "assay/opinfo/call/synonyms.h"
#include "assay/platform/error.h"
#include "assay/platform/names.h"
#include "assay/platform/numbers.h"

namespace assay::conformance {

Check parse_check(std::string_view text) { return parse_name<Check>("check", text, check_names); }

Dtype parse_dtype(std::string_view text) {
  if (const std::optional<Dtype> dtype = dtype_from_name(text)) {
    return *dtype;
  }
  throw UserError("{}", opinfo::unknown_dtype(text));
}

std::vector<const Schema*> match_overloads(std::string_view glob) {
  // `exp` is a family as well as an overload, and `aten::exp` is only the overload.
  constexpr std::string_view space = "aten::";
  const bool names_only = glob.starts_with(space);
  std::vector<const Schema*> matches;
  for (const Schema& schema : schemas()) {
    if (names_only ? glob_match(glob.substr(space.size()), schema.name)
                   : glob_match(glob, schema.name) || glob_match(glob, schema.family)) {
      matches.push_back(&schema);
    }
  }
  if (matches.empty()) {
    throw UserError("{}", opinfo::unknown_operator(glob));
  }
  return matches;
}

std::vector<const Schema*> select_overloads(const std::vector<std::string>& globs) {
  std::set<const Schema*> chosen;
  for (const std::string& glob : globs.empty() ? std::vector<std::string>{"*"} : globs) {
    const std::vector<const Schema*> matches = match_overloads(glob);
    chosen.insert(matches.begin(), matches.end());
  }
  return {chosen.begin(), chosen.end()};
}

std::string to_id(const Case& item) {
  std::string id =
      fmt::format("{}/{}/{}", item.call.schema->name, name(item.check), item.call.seed);
  opinfo::append_arguments(id, item.call);
  return item.sampled ? id + "/sampled" : id;
}

Case parse_id(std::string_view id) {
  std::vector<std::string_view> pieces = split(trim(id), '/');
  const bool sampled = pieces.size() > 3 && pieces.back() == "sampled";
  pieces.resize(pieces.size() - (sampled ? 1 : 0));
  if (pieces.size() < 3) {
    throw UserError("'{}' is not a case id, which starts OVERLOAD/CHECK/SEED", id);
  }
  const Schema* const schema = find_schema(pieces[0]);
  if (schema == nullptr) {
    throw UserError("{}", opinfo::unknown_operator(pieces[0]));
  }
  Case item{parse_check(pieces[1]), opinfo::parse_arguments(*schema, std::span(pieces).subspan(3)),
            sampled};
  const std::optional seed = read_number<decltype(item.call.seed)>(pieces[2]);
  if (!seed) {
    throw UserError("'{}' is not a seed", pieces[2]);
  }
  item.call.seed = *seed;
  return item;
}

}  // namespace assay::conformance
