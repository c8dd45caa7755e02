#include "assay/cli/command_line.h"

int main(int argc, char** argv) { return assay::cli::run_command_line(argc, argv); }
