// assay bench.
#include <memory>

#include "assay/cli/commands.h"
#include "assay/cli/workers.h"
#include "assay/perf/bench/command.h"
#include "assay/platform/file_arguments.h"

namespace assay::cli {

void add_bench_command(CLI::App& app, int& status) {
  const auto options = std::make_shared<perf::BenchOptions>();
  options->worker = worker_settings({}, 600);
  CLI::App& command = *app.add_subcommand("bench", "Time a backend's kernels, beside another's");
  command.footer(
      "Example:\n  assay bench --backend cpu --vs torch --threads 1\n"
      "  assay bench --backend cpu --vs torch --trace step.json.gz");
  add_backend(command, options->backend)->required();
  CLI::Option* const vs =
      command.add_option("--vs", options->vs.name, "The backend to compare with")->type_name("B");
  command.add_option("--vs-option", options->vs.options, "An option for that backend")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->needs(vs);
  command.add_option("--case", options->cases, "Only this case, or this operator of a trace")
      ->type_name("GLOB");
  command
      .add_option("--trace", options->traces, "Time the calls of this profile, weighted by count")
      ->type_name("FILE");
  command
      .add_option("--threads", options->threads, "For each backend; one for each core by default")
      ->type_name("N")
      ->check(at_least(1));
  command.add_option("--repetitions", options->repetitions, "Timings of each case and backend")
      ->type_name("N")
      ->check(at_least(1))
      ->capture_default_str();
  command
      .add_option("--timeout", options->worker.timeout,
                  "The time that one timing or check may take")
      ->type_name("SECONDS")
      ->check(at_least(0.001))
      ->capture_default_str();
  command.add_option("--json", options->json, "Write the medians as JSON too")->type_name("FILE");
  command.callback([options, &status] {
    require_distinct_files({{"--json", options->json}},
                           {{"--backend", options->backend.files(own_installation())},
                            {"--vs", options->vs.files(own_installation())},
                            {"--trace", options->traces}});
    status = perf::bench_command(*options);
  });
}

}  // namespace assay::cli
