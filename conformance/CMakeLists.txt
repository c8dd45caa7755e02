assay_part(conformance
  SOURCES
    backend.cpp
    backend_spec.cpp
    cases/case.cpp
    cases/generate.cpp
    cases/passes.cpp
    cases/scope.cpp
    cases/variations.cpp
    commands.cpp
    findings/expectations.cpp
    findings/features.cpp
    findings/findings.cpp
    findings/reshaping.cpp
    findings/shrink.cpp
    judge/backward.cpp
    judge/call.cpp
    judge/compare.cpp
    judge/gradient.cpp
    judge/judge.cpp
    judge/program.cpp
    judge/refusal.cpp
    judge/support.cpp
    model/aliases.cpp
    model/differences.cpp
    model/gradient.cpp
    model/precision.cpp
    model/program.cpp
    report/json.cpp
    report/python.cpp
    report/python_text.cpp
    report/text.cpp
    run.cpp
    staging.cpp
    worker/protocol.cpp
    worker/worker.cpp
  USES assay_opinfo nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})

# A worker is this library, loaded by assay-host or by the user's Python.
add_library(assay_worker MODULE worker/serve.cpp)
target_link_libraries(assay_worker PRIVATE assay_conformance)

add_executable(assay_host worker/host.c)
target_link_libraries(assay_host PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(assay_host PROPERTIES
  OUTPUT_NAME assay-host
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
