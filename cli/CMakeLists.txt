assay_part(cli
  SOURCES
    bench_command.cpp
    command_line.cpp
    conformance_commands.cpp
    counted_subject.cpp
    gate_commands.cpp
    list_command.cpp
    new_command.cpp
    repro_command.cpp
    run_command.cpp
  USES
    assay_callgrind
    assay_conformance_options
    assay_perf
    assay_platform
    CLI11::CLI11)

add_executable(assay main.cpp)
target_link_libraries(assay PRIVATE assay_cli)
add_dependencies(assay assay_host assay_library assay_python assay_wording assay_worker)
target_compile_definitions(assay_cli PRIVATE ASSAY_VERSION="${PROJECT_VERSION}")
# Parsing arguments takes no time to run and, with CLI11, a long time to optimise. It cannot be -O0:
# the linker keeps its copies of the standard library's templates for the whole program.
target_compile_options(assay_cli PRIVATE -O1)
