// assay count, assay diff and assay gate.
#include <cmath>
#include <memory>

#include "assay/callgrind/count.h"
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

  std::string settings;
};

/// CLI11's own range checks let NaN through, and print their limits to 300 digits.
CLI::Validator at_least(double least) {
  const auto check = [least](const std::string& text) {
    char* end = nullptr;
    const double value = std::strtod(text.c_str(), &end);
    const bool valid = !text.empty() && *end == '\0' && std::isfinite(value) && value >= least;
    return valid ? "" : fmt::format("expected a number of at least {}, found '{}'", least, text);
  };
  return {check, ""};
}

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

Subject subject_of(const Arguments& arguments) {
  if (!arguments.program.empty()) {
    return program_subject(arguments.program);
  }
  return program_subject(library_directory() / "assay-dispatch-cases");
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
  const Counts counts = arguments.from.empty() ? count(subject_of(arguments), arguments.counting)
                                               : tally_file(arguments.from);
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
}

}  // namespace assay::cli
