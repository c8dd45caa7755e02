// assay count, assay diff and assay gate.
#include <fmt/ranges.h>

#include <cmath>
#include <memory>

#include "assay/callgrind/count.h"
#include "assay/callgrind/gate.h"
#include "assay/callgrind/git.h"
#include "assay/callgrind/report.h"
#include "assay/callgrind/tally.h"
#include "assay/cli/commands.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;
using namespace callgrind;

constexpr const char* dispatch_cases = "assay-dispatch-cases";
/// How `assay gate` builds a checkout of Assay itself, and where that leaves its products.
constexpr const char* own_build =
    "cmake --preset default -DASSAY_CUDA=OFF -DASSAY_WERROR=OFF && "
    "cmake --build build --target assay_dispatch_cases";
constexpr const char* own_libraries = "build/lib/assay";

struct Arguments {
  std::string program;
  std::string from;
  CountOptions counting = {.jobs = available_cores()};
  std::string json;
  bool functions = false;

  std::string base;
  std::string head;
  std::optional<double> threshold;
  std::optional<std::int64_t> floor;
  std::vector<std::string> may_differ;
  std::string markdown;

  std::string build;
  bool no_cache = false;

  std::string settings;
};

void add_settings_option(CLI::App& command, Arguments& arguments) {
  command.add_option("--settings", arguments.settings, "Thresholds, budgets and exceptions")
      ->type_name("FILE");
}

void add_count_options(CLI::App& command, Arguments& arguments) {
  CLI::Option* const program =
      command.add_option("--program", arguments.program, "Count a program written with case.h")
          ->type_name("EXE");
  CLI::Option* const from =
      command.add_option("--from", arguments.from, "Read callgrind's output as one case")
          ->type_name("FILE")
          ->excludes(program);
  command.add_option("--case", arguments.counting.only, "Count only the cases that match")
      ->type_name("GLOB")
      ->excludes(from);
  command.add_option("--jobs", arguments.counting.jobs, "Cases at a time; default: one per core")
      ->type_name("N")
      ->check(at_least(1));
  command
      .add_option("--timeout", arguments.counting.timeout_seconds, "Limit for a case; default: 60")
      ->type_name("SECONDS")
      ->check(at_least(0.001));
  command.add_option("--json", arguments.json, "Write the counts")->type_name("FILE");
}

void add_diff_options(CLI::App& command, Arguments& arguments) {
  command.add_option("--threshold", arguments.threshold, "Growth that passes; default: 1")
      ->type_name("PERCENT")
      ->check(at_least(0));
  command.add_option("--floor", arguments.floor, "Growth that always passes; default: 2")
      ->type_name("INSTRUCTIONS")
      ->check(at_least(0));
  command
      .add_option("--may-differ", arguments.may_differ, "Let a field of the fingerprints differ")
      ->type_name("FIELD")
      ->allow_extra_args(false);
  command.add_option("--markdown", arguments.markdown, "Write the report for a pull request")
      ->type_name("FILE");
}

/// Reads the settings, and finds out before any long work whether the results can be written.
Settings prepare(Arguments& arguments) {
  for (const std::string& output : {arguments.json, arguments.markdown}) {
    if (!output.empty()) {
      check_writable(output);
    }
  }
  Settings settings = arguments.settings.empty() ? Settings() : read_settings(arguments.settings);
  settings.override_default(arguments.threshold, arguments.floor);
  arguments.counting.off = settings.off_globs();
  return settings;
}

/// `libraries` has the reference backend and its cases, and `directory` is where paths start.
Counts count_chosen(const Arguments& arguments, const fs::path& libraries,
                    const fs::path& directory) {
  if (!arguments.from.empty()) {
    return tally_file(directory / arguments.from);
  }
  Subject subject = program_subject(arguments.program.empty() ? libraries / dispatch_cases
                                                              : directory / arguments.program);
  subject.command.directory = directory;
  return count(subject, arguments.counting);
}

void save(const Counts& counts, const Arguments& arguments) {
  if (!arguments.json.empty()) {
    write_file(arguments.json, to_json(counts));
  }
}

int show(const Document& document, const Arguments& arguments) {
  if (!arguments.markdown.empty()) {
    write_file(arguments.markdown, to_markdown(document));
  }
  // A file that goes to standard output has it to itself.
  const bool taken = arguments.json == "/dev/stdout" || arguments.markdown == "/dev/stdout";
  std::FILE* const stream = taken ? stderr : stdout;
  std::fputs(to_text(document, stream).c_str(), stream);
  return document.good ? 0 : 1;
}

int run_count(Arguments& arguments) {
  const Settings settings = prepare(arguments);
  const Counts counts = count_chosen(arguments, library_directory(), "");
  save(counts, arguments);
  const bool functions = arguments.functions || counts.cases.size() == 1;
  return show(report(counts, check_budgets(counts, settings), functions), arguments);
}

int run_diff(Arguments& arguments) {
  const Settings settings = prepare(arguments);
  const Counts base = read_counts(arguments.base);
  const Counts head = read_counts(arguments.head);
  return show(report(diff(base, head, settings, arguments.may_differ)), arguments);
}

std::string build_command(const Arguments& arguments, const fs::path& root) {
  if (!arguments.build.empty()) {
    return arguments.build;
  }
  if (!arguments.program.empty() || !arguments.from.empty() ||
      !fs::exists(root / "callgrind/case.h")) {
    throw UserError("say how to build what is counted with --build COMMAND");
  }
  return own_build;
}

int run_gate(Arguments& arguments) {
  const Settings settings = prepare(arguments);
  const fs::path root = repository_root();
  std::vector<std::string*> paths = {&arguments.program, &arguments.from};
  std::erase_if(paths, [](const std::string* path) { return path->empty(); });
  for (std::string* path : paths) {
    // The user's own copy of a relative path may be a link to anywhere, and is not used.
    *path = fs::path(*path).is_absolute() ? path_in_tree(root, *path).string() : *path;
  }
  const auto count_side = [&](const fs::path& tree, Side side) {
    for (const std::string* path : paths) {
      if (!fs::exists(tree / path_in_tree(tree, *path))) {
        throw UserError("the build did not make {}", *path);
      }
    }
    arguments.counting.globs_must_match = side == Side::head;
    return count_chosen(arguments, tree / own_libraries, tree);
  };
  const auto [base, head] = count_both_sides(
      {.root = root,
       .base_ref = arguments.base,
       .build_command = build_command(arguments, root),
       .count = count_side,
       .count_key = fmt::format("{} {:?} {:?} {} {}", ASSAY_VERSION, arguments.program,
                                arguments.from, arguments.counting.only, arguments.counting.off),
       .use_cache = !arguments.no_cache});
  save(head, arguments);
  return show(report(diff(base, head, settings, arguments.may_differ)), arguments);
}

}  // namespace

void add_gate_commands(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<Arguments>();
  const auto add = [&](const char* name, const char* purpose, int (*run)(Arguments&)) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, purpose);
    command.callback([&status, arguments, run] { status = run(*arguments); });
    add_settings_option(command, *arguments);
    return command;
  };

  CLI::App& count = add("count", "Count instructions and allocations per call", run_count);
  add_count_options(count, *arguments);
  count.add_flag("--functions", arguments->functions, "List each case's dearest functions");

  CLI::App& diff = add("diff", "Compare two counts, and explain each change by function", run_diff);
  diff.add_option("base", arguments->base, "The counts before")->type_name("BASE.json")->required();
  diff.add_option("head", arguments->head, "The counts after")->type_name("HEAD.json")->required();
  add_diff_options(diff, *arguments);

  CLI::App& gate = add("gate", "Build, count and compare the merge base and this tree", run_gate);
  gate.add_option("--base", arguments->base, "The branch that this one will be merged into")
      ->type_name("GIT-REF")
      ->required();
  gate.add_option("--build", arguments->build, "Builds a tree; run in its top folder")
      ->type_name("COMMAND");
  gate.add_flag("--no-cache", arguments->no_cache, "Neither read nor store the base's counts");
  add_count_options(gate, *arguments);
  add_diff_options(gate, *arguments);
}

}  // namespace assay::cli
