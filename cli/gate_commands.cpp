// assay count, assay diff and assay gate.
#include <fmt/ranges.h>

#include <cmath>
#include <memory>

#include "assay/callgrind/count.h"
#include "assay/callgrind/elf.h"
#include "assay/callgrind/gate.h"
#include "assay/callgrind/git.h"
#include "assay/callgrind/report.h"
#include "assay/callgrind/tally.h"
#include "assay/cli/commands.h"
#include "assay/perf/operator_subject.h"
#include "assay/platform/error.h"
#include "assay/platform/file_arguments.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;
using namespace callgrind;

constexpr const char* dispatch_cases = "assay-dispatch-cases";
/// How `assay gate` builds a checkout of Assay itself, and where that leaves its products.
constexpr const char* own_build =
    "cmake --preset try && cmake --build --preset try --target assay_cpu assay_dispatch_cases";
constexpr const char* own_libraries = "build/lib/assay";

struct Arguments {
  conformance::BackendSpec backend;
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
  add_backend(command, arguments.backend)->excludes(program)->excludes(from);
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

/// An unset variable in a script must not turn `--settings "$FILE"` into no budgets at all.
void refuse_empty_values(CLI::App& command) {
  for (CLI::Option* option : command.get_options()) {
    if (option->get_expected_min() > 0) {
      option->check([](const std::string& text) { return text.empty() ? "it is empty" : ""; });
    }
  }
}

std::vector<FileArgument> outputs_of(const Arguments& arguments) {
  return {{"--json", arguments.json}, {"--markdown", arguments.markdown}};
}

/// Reads the settings, and finds out before any long work whether the results can be written.
Settings prepare(Arguments& arguments) {
  require_distinct_files(outputs_of(arguments),
                         {{"--settings", arguments.settings},
                          {"--program", arguments.program},
                          {"--from", arguments.from},
                          {"--backend", arguments.backend.files(own_installation())}});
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

/// `directory` is where paths start, and where the cases run.
Counts count_chosen(const Arguments& arguments, const fs::path& directory) {
  if (!arguments.from.empty()) {
    return tally_file(directory / arguments.from);
  }
  if (!arguments.program.empty()) {
    Subject subject = program_subject(directory / arguments.program);
    subject.command.directory = directory;
    return count(subject, arguments.counting);
  }
  conformance::BackendSpec backend = arguments.backend;
  backend.name = backend.is_torch() ? backend.name : (directory / backend.name).string();
  try {
    return count(perf::operator_subject(backend, arguments.counting, directory),
                 arguments.counting);
  } catch (const UserError& error) {
    throw UserError("{}", backend.masked(error.what()));
  }
}

bool chooses_nothing(const Arguments& arguments) {
  return arguments.backend.name.empty() && arguments.program.empty() && arguments.from.empty();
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
  if (chooses_nothing(arguments)) {
    arguments.program = own_installation().libraries() / dispatch_cases;
  }
  const Settings settings = prepare(arguments);
  const Counts counts = count_chosen(arguments, "");
  save(counts, arguments);
  const bool functions = arguments.functions || counts.cases.size() == 1;
  return show(report(counts, check_budgets(counts, settings), functions), arguments);
}

int run_diff(Arguments& arguments) {
  refuse_overwriting(outputs_of(arguments),
                     {{"the base", arguments.base}, {"the head", arguments.head}});
  const Settings settings = prepare(arguments);
  const Counts base = read_counts(arguments.base);
  const Counts head = read_counts(arguments.head);
  return show(report(diff(base, head, settings, arguments.may_differ)), arguments);
}

/// Without a choice, or with `--backend cpu`, the gate is on a checkout of Assay itself.
void default_to_own_build(Arguments& arguments, const fs::path& root) {
  const bool own_products = chooses_nothing(arguments) || arguments.backend.name == "cpu";
  const bool own_tree = fs::exists(root / "callgrind/case.h");
  if (own_products && !own_tree) {
    throw UserError("say what to count with --program, --from or --backend and a plug-in's path");
  }
  if (arguments.build.empty() && !own_products) {
    throw UserError("say how to build what is counted with --build COMMAND");
  }
  arguments.build = arguments.build.empty() ? own_build : arguments.build;
  if (chooses_nothing(arguments)) {
    arguments.program = fs::path(own_libraries) / dispatch_cases;
  } else if (own_products) {
    arguments.backend.name = fs::path(own_libraries) / "libassay_cpu.so";
  }
}

/// The argument that names what the build makes. PyTorch has none.
std::string* product_of(Arguments& arguments) {
  if (!arguments.backend.is_torch()) {
    return !arguments.program.empty() ? &arguments.program
           : !arguments.from.empty()  ? &arguments.from
                                      : &arguments.backend.name;
  }
  const char* const variable = std::getenv("ASSAY_PYTHON");
  const fs::path python = variable == nullptr ? "" : variable;
  const auto is_import = [](const std::string& option) { return option.starts_with("import="); };
  if (!(python.is_relative() && python.has_parent_path()) &&
      std::ranges::none_of(arguments.backend.options, is_import)) {
    throw UserError(
        "both sides would count the same PyTorch. Name a module of the tree with -o import=MODULE, "
        "or set ASSAY_PYTHON to the relative path of a Python that --build makes");
  }
  return nullptr;
}

int run_gate(Arguments& arguments) {
  const Settings settings = prepare(arguments);
  perf::refuse_accelerator(arguments.backend);
  const fs::path root = repository_root();
  default_to_own_build(arguments, root);
  std::string* const product = product_of(arguments);
  if (product != nullptr && fs::path(*product).is_absolute()) {
    *product = path_in_tree(root, *product);
  }
  if (product != nullptr) {
    refuse_overwriting(outputs_of(arguments), {{"the build", (root / *product).string()}});
  }
  const auto count_side = [&](const fs::path& tree, Side side) {
    if (product != nullptr && !fs::exists(tree / path_in_tree(tree, *product))) {
      throw UserError("the build did not make {}", *product);
    }
    arguments.counting.globs_must_match = side == Side::head;
    return count_chosen(arguments, tree);
  };
  const std::string count_key =
      fmt::format("{} {:?} {:?} {:?} {} {} {}", build_id("/proc/self/exe"), arguments.program,
                  arguments.from, arguments.backend.name, arguments.backend.options,
                  arguments.counting.only, arguments.counting.off);
  const auto [base, head] = count_both_sides({.root = root,
                                              .base_ref = arguments.base,
                                              .build_command = arguments.build,
                                              .count = count_side,
                                              .count_key = count_key,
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
  count.footer("Example:\n  assay count --backend cpu --case 'op/add*' --json counts.json");
  add_count_options(count, *arguments);
  count.add_flag("--functions", arguments->functions, "List each case's dearest functions");

  CLI::App& diff = add("diff", "Compare two counts, and explain each change by function", run_diff);
  diff.footer("Example:\n  assay diff base.json head.json --threshold 2");
  diff.add_option("base", arguments->base, "The counts before")->type_name("BASE.json")->required();
  diff.add_option("head", arguments->head, "The counts after")->type_name("HEAD.json")->required();
  add_diff_options(diff, *arguments);

  CLI::App& gate = add("gate", "Build, count and compare the merge base and this tree", run_gate);
  gate.footer("Example:\n  assay gate --base main --build 'make cases' --program cases");
  gate.add_option("--base", arguments->base, "The branch that this one will be merged into")
      ->type_name("GIT-REF")
      ->required();
  gate.add_option("--build", arguments->build, "Builds a tree; run in its top folder")
      ->type_name("COMMAND");
  gate.add_flag("--no-cache", arguments->no_cache, "Neither read nor store the base's counts");
  add_count_options(gate, *arguments);
  add_diff_options(gate, *arguments);

  for (CLI::App* command : {&count, &diff, &gate}) {
    refuse_empty_values(*command);
  }
}

}  // namespace assay::cli
