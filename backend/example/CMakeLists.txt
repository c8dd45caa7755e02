add_library(assay_example MODULE operators.c plugin.c tensor.c)
target_link_libraries(assay_example PRIVATE Assay::api m)
set_target_properties(assay_example PROPERTIES
                      C_EXTENSIONS OFF LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
# The ABI fixes each function's parameters, and C11 cannot leave one unnamed.
target_compile_options(assay_example PRIVATE -Wpedantic -Wno-unused-parameter)
