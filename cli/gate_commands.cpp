// assay count, assay diff, assay gate and assay history.
#include <memory>

#include "assay/callgrind/figures.h"
#include "assay/callgrind/report.h"
#include "assay/callgrind/repository/gate.h"
#include "assay/callgrind/repository/history_report.h"
#include "assay/cli/commands.h"
#include "assay/cli/counted_subject.h"
#include "assay/platform/error.h"
#include "assay/platform/files.h"
#include "assay/platform/installation.h"
#include "assay/platform/names.h"

namespace assay::cli {
namespace {

namespace fs = std::filesystem;
using namespace callgrind;

struct Arguments {
  CountedSubject subject;
  Project project = {.options = {.jobs = available_cores()}};
  bool no_cache = false;
  bool functions = false;

  std::string base;  ///< A file, a git ref or a range.
  std::string head;
  std::string settings;
  std::optional<double> threshold;
  std::optional<std::int64_t> floor;
  std::vector<std::string> may_differ;

  std::string json;
  std::string bencher;
  std::string markdown;
  std::string html;

  std::vector<FileArgument> outputs() const {
    return {{"--json", json}, {"--bencher", bencher}, {"--markdown", markdown}, {"--html", html}};
  }
};

void add_count_options(CLI::App& command, Arguments& arguments) {
  CountOptions& counting = arguments.project.options;
  arguments.subject.add_options(command);
  command.add_option("--case", counting.only, "Count only the cases that match")
      ->type_name("GLOB")
      ->excludes("--from");
  command.add_option("--jobs", counting.jobs, "Cases at a time; default: one per core")
      ->type_name("N")
      ->check(at_least(1));
  command.add_option("--timeout", counting.timeout_seconds, "Limit for a case; default: 60")
      ->type_name("SECONDS")
      ->check(at_least(0.001));
  command.add_option("--json", arguments.json, "Write the counts")->type_name("FILE");
  command.add_option("--bencher", arguments.bencher, "Write them in Bencher's format")
      ->type_name("FILE");
}

void add_build_options(CLI::App& command, Arguments& arguments) {
  Project& project = arguments.project;
  command.add_option("--build", project.build_command, "Builds a tree; run in its top folder")
      ->type_name("COMMAND");
  command.add_flag("--no-cache", arguments.no_cache, "Neither read nor store counts of commits");
  command.add_flag("--head-cases", project.head_cases, "Count this tree's cases in every commit");
  command
      .add_option("--case-file", project.case_files.globs, "More files that belong to the cases")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  command.add_option("--outside", project.outside, "Files that may come from outside the tree")
      ->type_name("GLOB")
      ->allow_extra_args(false);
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

/// Finds out before any long work whether the results can be written.
void check_outputs(const Arguments& arguments, std::vector<FileArgument> inputs) {
  std::ranges::copy(arguments.subject.inputs(), std::back_inserter(inputs));
  inputs.emplace_back("--settings", arguments.settings);
  require_distinct_files(arguments.outputs(), inputs);
  for (const std::string& output :
       {arguments.json, arguments.bencher, arguments.markdown, arguments.html}) {
    if (!output.empty()) {
      check_writable(output);
    }
  }
}

Settings read_chosen_settings(Arguments& arguments) {
  Settings settings = arguments.settings.empty() ? Settings() : read_settings(arguments.settings);
  settings.override_default(arguments.threshold, arguments.floor);
  arguments.project.options.off = settings.off_globs();
  return settings;
}

void write_if_asked(const std::string& path, const std::function<std::string()>& content) {
  if (!path.empty()) {
    write_file(path, content());
  }
}

void save(const Counts& counts, const Arguments& arguments) {
  write_if_asked(arguments.json, [&] { return to_json(counts); });
  write_if_asked(arguments.bencher, [&] { return to_bencher_json(counts); });
}

int show(const Document& document, const Arguments& arguments) {
  write_if_asked(arguments.markdown, [&] { return to_markdown(document); });
  // A file that goes to standard output has it to itself.
  const std::array outputs = {arguments.json, arguments.bencher, arguments.markdown,
                              arguments.html};
  std::FILE* const stream = std::ranges::count(outputs, "/dev/stdout") != 0 ? stderr : stdout;
  std::fputs(to_text(document, stream).c_str(), stream);
  if (document.status == 2) {
    std::fflush(stream);
    std::fputs("assay: not every case could be counted\n", stderr);
  }
  return document.status;
}

Document run_count(Arguments& arguments) {
  const Settings settings = read_chosen_settings(arguments);
  const Counts counts = arguments.subject.count(arguments.project.options).counts;
  save(counts, arguments);
  return report(counts, check_budgets(counts, settings),
                arguments.functions || counts.cases.size() == 1);
}

Document run_diff(Arguments& arguments) {
  const Settings settings = read_chosen_settings(arguments);
  const Counts base = read_counts(arguments.base);
  const Counts head = read_counts(arguments.head);
  Diff result = diff(base, head, settings, arguments.may_differ);
  std::vector<std::string> libraries;
  for (const auto& [name, identity] : head.libraries) {
    if (base.libraries.contains(name) && base.libraries.at(name) != identity) {
      libraries.push_back(name);
    }
  }
  if (!libraries.empty()) {
    result.notes.push_back(
        fmt::format("The two sides loaded different builds of {}.", listed(libraries)));
  }
  return report(result);
}

const Project& chosen_project(Arguments& arguments) {
  Project& project = arguments.project;
  project.root = repository_root();
  project.use_cache = !arguments.no_cache;
  arguments.subject.describe_to(project);
  return project;
}

/// From the top of the repository, if the file lies within it. It may be a link in one tree only.
std::optional<fs::path> place_of_settings(const Arguments& arguments) {
  if (arguments.settings.empty()) {
    return std::nullopt;
  }
  const fs::path given = fs::absolute(arguments.settings);
  return path_within(arguments.project.root,
                     fs::weakly_canonical(given.parent_path()) / given.filename());
}

Document run_gate(Arguments& arguments) {
  GateJob job = {.settings = read_chosen_settings(arguments),
                 .may_differ = arguments.may_differ,
                 .save_head = [&](const Counts& head) { save(head, arguments); }};
  const Project& project = chosen_project(arguments);
  job.base = merge_base(project.root, arguments.base);
  if (const std::optional<fs::path> path = place_of_settings(arguments)) {
    job.settings_in = [&, path](const fs::path& tree) {
      Settings settings = fs::exists(tree / *path) ? read_settings(tree / *path) : Settings();
      settings.override_default(arguments.threshold, arguments.floor);
      return settings;
    };
  }
  return report(gate(project, job));
}

Document run_history(Arguments& arguments) {
  const Settings settings = read_chosen_settings(arguments);
  const Project& project = chosen_project(arguments);
  const History history = count_history(project, commits_in(project.root, arguments.base));
  const std::vector<Step> steps = steps_of(history, settings);
  Document document = report(history, steps, arguments.may_differ);
  write_if_asked(arguments.json, [&] { return to_json(history, steps); });
  write_if_asked(arguments.bencher, [&] { return to_bencher_json(history.back().counts); });
  write_if_asked(arguments.html, [&] { return history_html(history, steps, document); });
  return document;
}

/// The files that a command reads besides those that its options name.
std::vector<FileArgument> further_inputs(const Arguments& arguments, const std::string& command) {
  if (command == "diff") {
    return {{"the base", arguments.base}, {"the head", arguments.head}};
  }
  std::vector<FileArgument> inputs;
  if (const auto top =
          command == "count" ? std::nullopt : try_git("", {"rev-parse", "--show-toplevel"})) {
    for (const FileArgument& input : arguments.subject.inputs()) {
      for (const std::string& path : input.paths) {
        inputs.emplace_back("the build", (fs::path(trim(*top)) / path).string());
      }
    }
  }
  return inputs;
}

/// Whatever goes wrong once the outputs are known to be writable, the report says so.
int run_and_show(Document (*run)(Arguments&), Arguments& arguments) {
  try {
    return show(run(arguments), arguments);
  } catch (const std::exception& error) {
    write_if_asked(arguments.markdown, [&] { return to_markdown(report_of_error(error.what())); });
    throw;
  }
}

}  // namespace

void add_gate_commands(CLI::App& app, int& status) {
  const auto arguments = std::make_shared<Arguments>();
  const auto add = [&](const char* name, const char* purpose,
                       Document (*run)(Arguments&)) -> CLI::App& {
    CLI::App& command = *app.add_subcommand(name, purpose);
    command.callback([&status, arguments, name, run] {
      check_outputs(*arguments, further_inputs(*arguments, name));
      status = run_and_show(run, *arguments);
    });
    command.add_option("--settings", arguments->settings, "Thresholds, budgets and exceptions")
        ->type_name("FILE");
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

  CLI::App& history =
      add("history", "Count each commit of a range, and name the largest steps", run_history);
  history.footer(
      "Example:\n  assay history v1.0..main --build 'make cases' --program cases --html h.html");
  history.add_option("range", arguments->base, "As for git log")->type_name("RANGE")->required();
  history.add_option("--html", arguments->html, "Write a page with charts")->type_name("FILE");

  for (CLI::App* command : {&gate, &history}) {
    add_build_options(*command, *arguments);
    add_count_options(*command, *arguments);
    add_diff_options(*command, *arguments);
  }
  for (CLI::App* command : {&count, &diff, &gate, &history}) {
    refuse_empty_values(*command);
  }
}

}  // namespace assay::cli
