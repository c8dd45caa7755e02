assay_test(api_test SOURCES schema_test.cpp abi_is_c.c first_abi_test.cpp USES assay_api)
assay_test(kernel_helper_test SOURCES kernels_test.cpp USES assay_opinfo_registry Assay::api)

assay_test_plugin(kernels_plugin kernels_plugin.cpp)
target_link_libraries(kernels_plugin PRIVATE Assay::api)
target_compile_options(kernels_plugin PRIVATE -O0)

file(GLOB template ${PROJECT_SOURCE_DIR}/backend/template/*.cpp)
assay_test_plugin(template_plugin ${template})
target_link_libraries(template_plugin PRIVATE Assay::api)

# first_abi holds abi.h as it was first released. Never update it.
file(GLOB example ${PROJECT_SOURCE_DIR}/backend/example/*.c)
assay_test_plugin(first_abi_plugin ${example})
target_include_directories(first_abi_plugin PRIVATE first_abi)
target_compile_options(first_abi_plugin PRIVATE -Wno-unused-parameter)
target_link_libraries(first_abi_plugin PRIVATE m)

assay_test(plugins_test
  SOURCES plugins_test.cpp
  USES assay_platform
  NEEDS assay assay_example first_abi_plugin kernels_plugin template_plugin)
target_compile_definitions(plugins_test PRIVATE
  ASSAY_COMMAND="$<TARGET_FILE:assay>"
  EXAMPLE_PLUGIN="$<TARGET_FILE:assay_example>"
  FIRST_ABI_PLUGIN="$<TARGET_FILE:first_abi_plugin>"
  KERNELS_PLUGIN="$<TARGET_FILE:kernels_plugin>"
  TEMPLATE_PLUGIN="$<TARGET_FILE:template_plugin>")
