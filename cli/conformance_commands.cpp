// assay list, run, merge, board and repro.
#include <memory>

#include "assay/cli/commands.h"
#include "assay/cli/conformance_options.h"
#include "assay/platform/file_arguments.h"

namespace assay::cli {
namespace {

using namespace conformance;

void add_timeout(CLI::App& command, double& timeout) {
  command.add_option("--timeout", timeout, "The time that one case may take")
      ->type_name("SECONDS")
      ->check(at_least(0.001))
      ->capture_default_str();
}

void add_limits_file(CLI::App& command, std::string& file) {
  command.add_option("--expect", file, "Take the backend's limits from this file")
      ->type_name("FILE");
}

void add_report_files(CLI::App& command, ReportFiles& files) {
  command.add_option("--json", files.json, "Write the report as JSON too")->type_name("FILE");
  command.add_option("--junit", files.junit, "Write it as JUnit XML too")->type_name("FILE");
  command.add_option("--html", files.html, "Write it as a web page too")->type_name("FILE");
}

/// --kernels, in place of --backend.
CLI::Option* add_kernels(CLI::App& command, BackendSpec& backend) {
  const auto take = [&backend](const std::string& file) {
    backend.name = file;
    backend.kernels = true;
  };
  command.get_option("--option")->remove_needs(command.get_option("--backend"));
  return command
      .add_option_function<std::string>("--kernels", take,
                                        "A Python file with assay.Kernel objects")
      ->type_name("FILE")
      ->excludes("--backend");
}

void add_list(CLI::App& app, int& status) {
  const auto options = std::make_shared<ListOptions>();
  CLI::App& command = *app.add_subcommand("list", "List the overloads, or what a backend supports");
  command.footer("Example:\n  assay list --backend torch");
  add_backend(command, options->backend);
  add_limits_file(command, options->expect);
  command.add_option("--json", options->json, "Write the list as JSON too")->type_name("FILE");
  command.add_option("--markdown", options->markdown, "Write a table of the families too")
      ->type_name("FILE");
  command.callback([options, &status] {
    require_distinct_files(
        {{"--json", options->json}, {"--markdown", options->markdown}},
        {{"--backend", options->backend.files(own_installation())}, {"--expect", options->expect}});
    status = list_command(*options);
  });
}

void add_run(CLI::App& app, int& status) {
  const auto options = std::make_shared<RunOptions>();
  CLI::App& command = *app.add_subcommand("run", "Check a backend against the specification");
  command.footer("Example:\n  assay run --backend torch --op narrow_copy --dtype float32");
  add_backend(command, options->backend);
  add_kernels(command, options->backend);
  command.add_option("--op", options->ops, "Only this family or overload")->type_name("GLOB");
  command.add_option("--dtype", options->dtypes, "Only this dtype")->type_name("NAME");
  command.add_option("--check", options->checks, "Only this check")->type_name("NAME");
  command.add_option("--skip-check", options->skipped_checks, "Not this check")->type_name("NAME");
  CLI::Option* const baseline =
      command
          .add_option("--baseline", options->baseline.name,
                      "List apart, and excuse, the failures that this backend has too")
          ->type_name("B");
  command.add_option("--baseline-option", options->baseline.options, "An option for the baseline")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->needs(baseline);
  command.add_option("--trace", options->traces, "Replay the calls of this profile instead")
      ->type_name("FILE");
  command.add_option("--level", options->level, "smoke, standard or deep")->capture_default_str();
  command.add_option("--seed", options->seed, "Draws other cases")
      ->type_name("N")
      ->capture_default_str();
  command.add_option("--jobs", options->jobs, "Worker processes; one for each core by default")
      ->type_name("N")
      ->check(at_least(1));
  command.add_option("--shard", options->shard, "Only this part of the overloads, counted from 1")
      ->type_name("I/N");
  add_timeout(command, options->timeout);
  command
      .add_option("--memory-limit", options->memory_gibibytes,
                  "For each worker; a share of the machine's by default")
      ->type_name("GIB")
      ->check(at_least(0.001));
  CLI::Option* const huge =
      command.add_flag("--huge", options->huge, "Add cases that pass 2^24, 2^31 and 2^32");
  command
      .add_option("--huge-memory", options->huge_gibibytes, "Leave out huge cases that need more")
      ->type_name("GIB")
      ->check(at_least(0.001))
      ->capture_default_str()
      ->needs(huge);
  command.add_flag("--advisory", options->advisory,
                   "Also check overlap that PyTorch does not promise to handle");
  command.add_flag("--native-only", options->native_only,
                   "Leave out overloads that reach a composite or a fallback");
  CLI::Option* const fail_fast =
      command.add_flag("--fail-fast", options->fail_fast, "Stop at the first finding");
  command.add_flag("--dry-run", options->dry_run, "Print the ids of the cases and run none");
  command.add_option("--require", options->require, "Fail for each missing overload of this set")
      ->type_name("core|all");
  command.add_option("--expect", options->expect, "Excuse the known failures in this file")
      ->type_name("FILE");
  command
      .add_option("--write-expect", options->write_expect,
                  "Record today's failures and support in this file, keeping its reasons")
      ->type_name("FILE")
      ->excludes(fail_fast);
  command
      .add_flag("--pin", options->pin,
                "Also add to each entry the kind of failure and the example that it lacks")
      ->needs("--write-expect");
  command
      .add_option("--further-seeds", options->further_seeds,
                  "The most seeds on which a recording looks for other forms of a fault")
      ->type_name("N")
      ->capture_default_str()
      ->check(CLI::Range(0, 1000))
      ->needs("--write-expect");
  add_report_files(command, options->files);
  command.callback([options, &status] {
    if (options->backend.name.empty()) {
      throw CLI::RequiredError("--backend");
    }
    require_distinct_files(*options, own_installation());
    status = run_command(*options);
  });
}

void add_merge(CLI::App& app, int& status) {
  const auto options = std::make_shared<MergeOptions>();
  CLI::App& command = *app.add_subcommand("merge", "Join the reports of a run's shards");
  command.footer("Example:\n  assay merge shard-*.json --html report.html");
  command.add_option("RUN.json", options->shards, "What each shard wrote with --json")->required();
  add_report_files(command, options->files);
  command.callback([options, &status] {
    require_distinct_files(outputs_of(options->files), {{"a shard", options->shards}});
    status = merge_command(*options);
  });
}

void add_board(CLI::App& app) {
  const auto options = std::make_shared<BoardOptions>();
  CLI::App& command = *app.add_subcommand("board", "Put the runs of several backends side by side");
  command.footer("Example:\n  assay board eager.json inductor.json --html board.html");
  command.add_option("RUN.json", options->runs, "What each run wrote with --json")->required();
  command.add_option("--html", options->html, "Write the page to this file")->type_name("FILE");
  command.callback([options] {
    require_distinct_files({{"--html", options->html}}, {{"a run", options->runs}});
    board_command(*options);
  });
}

void add_repro(CLI::App& app, int& status) {
  const auto options = std::make_shared<ReproOptions>();
  CLI::App& command = *app.add_subcommand("repro", "Run one case again");
  command.footer(
      "Example:\n  assay repro exp/values/0/self=float32:3 --backend cpu --wrap 'gdb --args'");
  command.add_option("CASE-ID", options->id, "The id that a finding gives")->required();
  add_backend(command, options->backend);
  add_timeout(command, options->timeout);
  add_limits_file(command, options->expect);
  CLI::Option* const emit =
      command.add_option("--emit", options->emit, "Print the case as a script instead: python")
          ->type_name("LANGUAGE");
  add_kernels(command, options->backend)->excludes(emit);
  command.add_option("--wrap", options->wrap, "Start the worker under this command")
      ->type_name("COMMAND")
      ->excludes(emit);
  command.callback([options, &status] { status = repro_command(*options); });
}

}  // namespace

void add_conformance_commands(CLI::App& app, int& status) {
  add_list(app, status);
  add_run(app, status);
  add_merge(app, status);
  add_board(app);
  add_repro(app, status);
}

}  // namespace assay::cli
