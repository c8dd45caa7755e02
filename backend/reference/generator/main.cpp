// Writes the glue between the schemas and the families in ops/:
//
//   generator EXTRA-SCHEMAS OUTPUT-FOLDER SHARDS
//
// The family `narrow_copy` is the struct NarrowCopy of ops/narrow_copy.h; a leading underscore is
// dropped, and `_foreach_add` is derived from `add`.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "signature.h"

namespace assay::reference::generator {
namespace {

constexpr std::string_view foreach_prefix = "_foreach_";

std::vector<Schema> read_schemas(const std::filesystem::path& extra) {
  std::vector<Schema> all(schemas().begin(), schemas().end());
  std::ifstream lines(extra);
  if (!lines) {
    throw std::invalid_argument("cannot read " + extra.string());
  }
  std::string family;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with('[')) {
      family = line.substr(1, line.size() - 2);
    } else if (!line.empty() && !line.starts_with('#')) {
      Schema schema = parse_schema(line);
      schema.family = family;
      if (find_schema(schema.name) == nullptr) {
        all.push_back(std::move(schema));
      }
    }
  }
  return all;
}

std::string file_of(const Schema& schema) {
  const std::string& family = schema.family;
  return family.substr(family.starts_with(foreach_prefix) ? foreach_prefix.size()
                                                          : family.find_first_not_of('_'));
}

std::string struct_of(std::string_view file) {
  std::string name = "ops::";
  char previous = '_';
  for (const char letter : file) {
    if (letter != '_') {
      name += previous == '_' ? static_cast<char>(std::toupper(letter)) : letter;
    }
    previous = letter;
  }
  return name;
}

/// The template of dispatch/forms.h or dispatch/foreach.h that derives this overload.
std::string form_of(const Schema& schema, const std::vector<Schema>& all) {
  const std::string prefix = schema.family.starts_with(foreach_prefix) ? "Foreach" : "";
  const auto is_sibling_view = [&](const Schema& other) {
    return other.family == schema.family && other.form == Form::view;
  };
  switch (schema.form) {
    case Form::view:
      return "View";
    case Form::out:
      return prefix + "Out";
    case Form::inplace:
      return std::ranges::any_of(all, is_sibling_view) ? "InPlaceView" : prefix + "InPlace";
    default:
      return prefix.empty() && schema.results[0].type.list ? "Composite" : prefix + "Functional";
  }
}

std::string id_of(const Schema& schema) {
  std::string id = schema.name;
  std::ranges::replace(id, '.', '_');
  return id;
}

std::string definition_of(const Schema& schema, const std::string& form) {
  const Signature signature(schema);
  std::string names;
  std::vector<std::string> unboxed;
  for (const Argument& argument : signature.arguments) {
    names += ", " + argument.name;
    unboxed.push_back(fmt::format("arguments[{}].as<{}>()", argument.position, argument.type));
  }
  const bool returns_argument = !schema.results.empty() && schema.results[0].type.written;
  const std::string call = fmt::format("{}({})", signature.function, fmt::join(unboxed, ", "));
  return fmt::format(
      R"(
{declaration} {{
  {opening}dispatch<forms::{form}<{family}>>(OperatorId::{id}{names});{closing}
}}
extern const OperatorEntry entry_{id} = {{
    "{name}", R"schema({schema})schema", {family}::dtypes,
    [](const Value* arguments) -> Result {{ {body} }}}};
)",
      fmt::arg("declaration", signature.declaration(false)), fmt::arg("form", form),
      fmt::arg("family", struct_of(file_of(schema))), fmt::arg("id", id_of(schema)),
      fmt::arg("opening", returns_argument ? "" : "return "),
      fmt::arg("closing",
               returns_argument ? "\n  return " + signature.arguments[0].name + ";" : ""),
      fmt::arg("names", names), fmt::arg("name", schema.name),
      fmt::arg("schema", schema.text.substr(schema.text.find("::") + 2)),
      fmt::arg("body", schema.results.empty() ? call + "; return {};" : "return " + call + ";"));
}

std::string include(std::string_view path) {
  return fmt::format("#include \"assay/reference/{}.h\"\n", path);
}

/// Leaves an unchanged file alone, so that nothing is rebuilt for it.
void write(const std::filesystem::path& path, std::string_view includes, std::string_view body) {
  const std::string text = fmt::format(
      "// Generated from the operator schemas.\n{}\nnamespace assay::reference {{\n{}\n}}\n",
      includes, body);
  std::ostringstream old;
  old << std::ifstream(path).rdbuf();
  std::filesystem::create_directories(path.parent_path());
  if (old.str() != text && !(std::ofstream(path) << text << std::flush)) {
    throw std::runtime_error("cannot write " + path.string());
  }
}

void write_interface(const std::vector<Schema>& all, const std::filesystem::path& folder) {
  std::string ids;
  std::string functions;
  std::string entries;
  std::string addresses;
  for (const Schema& schema : all) {
    try {
      functions += fmt::format("\n/// {}\n{};\n", schema.text, Signature(schema).declaration(true));
    } catch (const std::invalid_argument& error) {
      throw std::invalid_argument(schema.name + ": " + error.what());
    }
    ids += fmt::format("  {},\n", id_of(schema));
    entries += fmt::format("extern const OperatorEntry entry_{};\n", id_of(schema));
    addresses += fmt::format("      &entry_{},\n", id_of(schema));
  }
  write(folder / "assay/reference/operators.h",
        "#pragma once\n\n#include <optional>\n#include <string_view>\n#include <vector>\n\n" +
            include("core/tensor"),
        fmt::format("\nenum class OperatorId : std::uint16_t {{\n{}}};\n{}", ids, functions));
  write(folder / "entries.cpp", include("dispatch/operator"),
        fmt::format(R"(
{}
std::span<const OperatorEntry* const> operator_entries() {{
  static constexpr const OperatorEntry* entries[] = {{
{}  }};
  return entries;
}}
)",
                    entries, addresses));
}

void write_definitions(const std::vector<Schema>& all, const std::filesystem::path& folder,
                       std::size_t shards) {
  std::map<std::string, std::string> by_file;
  for (const Schema& schema : all) {
    by_file[file_of(schema)] += definition_of(schema, form_of(schema, all));
  }
  for (std::size_t shard = 0; shard < shards; ++shard) {
    std::string includes;
    std::string definitions;
    std::string installs;
    std::size_t index = 0;
    for (const auto& [file, text] : by_file) {
      if (index++ % shards == shard) {
        includes += include("ops/" + file);
        definitions += text;
        installs += fmt::format("  install<{}>();\n", struct_of(file));
      }
    }
    if (shard + 1 < shards) {
      installs += fmt::format("  void install_shard_{0}();\n  install_shard_{0}();\n", shard + 1);
    }
    write(folder / fmt::format("operators_{}.cpp", shard),
          include("cpu/loops") + include("dispatch/foreach") + includes, definitions);
    write(
        folder / fmt::format("functors_{}.cu", shard), include("cuda/functors") + includes,
        fmt::format("namespace cuda {{\nvoid install_shard_{}() {{\n{}}}\n}}\n", shard, installs));
  }
}

}  // namespace
}  // namespace assay::reference::generator

int main(int count, char** arguments) try {
  namespace generator = assay::reference::generator;
  if (count != 4) {
    throw std::invalid_argument("expected EXTRA-SCHEMAS OUTPUT-FOLDER SHARDS");
  }
  const std::vector<assay::Schema> all = generator::read_schemas(arguments[1]);
  generator::write_interface(all, arguments[2]);
  generator::write_definitions(all, arguments[2], std::stoul(arguments[3]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "generator: %s\n", error.what());
  return 1;
}
