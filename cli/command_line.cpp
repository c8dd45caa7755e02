#include "assay/cli/command_line.h"

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <sstream>

#include "assay/cli/commands.h"
#include "assay/platform/error.h"
#include "assay/platform/interrupt.h"
#include "assay/platform/names.h"
#include "assay/platform/secrets.h"
#include "assay/platform/streams.h"
#include "assay/platform/terminal.h"

namespace assay::cli {
namespace {

/// Says what the first word that the parser did not know might have meant.
std::string explain_extra(const CLI::App& app, const std::string& word) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    const CLI::App& command = chosen.empty() ? app : *chosen.front();
    for (const CLI::Option* option : command.get_options()) {
      for (const std::string& name : option->get_lnames()) {
        known.push_back("--" + name);
      }
    }
    return unknown_name("flag", word.substr(0, word.find('=')), known);
  }
  if (!chosen.empty()) {
    return fmt::format("unexpected argument '{}'; see 'assay {} --help'", mask_option(word),
                       chosen.front()->get_name());
  }
  for (const CLI::App* command : app.get_subcommands({})) {
    known.push_back(command->get_name());
  }
  return unknown_name("command", mask_option(word), known);
}

int refuse(std::string_view message) {
  fmt::print(stderr, "assay: {}\n", printable(message));
  return 2;
}

int run_chosen_command(int argc, char** argv) {
  CLI::App app("Conformance and performance harness for tensor backends.", "assay");
  app.set_version_flag("--version", "assay " ASSAY_VERSION);
  app.footer(
      "Example:\n  assay new mine\n  assay run --backend cpu --level smoke\n\n"
      "Each command has a --help of its own.");
  app.require_subcommand(1);
  int status = 0;
  add_conformance_commands(app, status);
  add_gate_commands(app, status);
  add_bench_command(app, status);
  add_new_command(app);

  try {
    app.parse(argc, argv);
    return status;
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    fmt::print("{}", text.str());
    return 0;
  } catch (const CLI::ParseError& error) {
    // A misspelt flag is the likelier cause of whatever else the parser missed.
    const std::vector<std::string> extras = app.remaining(true);
    return refuse(extras.empty() ? fmt::format("{}; see 'assay --help'", error.what())
                                 : explain_extra(app, extras.front()));
  } catch (const std::exception& error) {
    end_if_reader_left();
    return refuse(error.what());
  }
}

}  // namespace

int run_command_line(int argc, char** argv) {
  catch_interrupts();
  guard_standard_streams();
  const int status = run_chosen_command(argc, argv);
  try {
    finish_standard_streams();
  } catch (const UserError& error) {
    return refuse(error.what());
  }
  return status;
}

}  // namespace assay::cli
