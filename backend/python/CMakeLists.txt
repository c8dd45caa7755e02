# Python's symbols stay undefined until an interpreter loads this library.
add_library(assay_python MODULE plugin.c)
target_link_libraries(assay_python PRIVATE assay_api)

file(GLOB mlx_adapter CONFIGURE_DEPENDS adapters/mlx/*.py adapters/mlx/*.txt)
assay_share(python host_file.py host_kernels.py host_statements.py)
assay_share(python/adapters/mlx ${mlx_adapter})

add_executable(assay_write_schemas write_schemas.cpp)
target_link_libraries(assay_write_schemas PRIVATE assay_api nlohmann_json::nlohmann_json)
target_compile_options(assay_write_schemas PRIVATE -O0)
set_target_properties(assay_write_schemas PROPERTIES
                      RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
set(table ${ASSAY_SHARE_DIR}/python/schemas.json)
add_custom_command(OUTPUT ${table} COMMAND assay_write_schemas ${table} DEPENDS assay_write_schemas)
add_custom_target(assay_python_schemas DEPENDS ${table})
add_dependencies(assay_python assay_python_schemas)
