assay_part(api SOURCES schema.cpp schema_parser.cpp)

# The table is compiled in as a string literal.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS schemas.txt)
file(READ schemas.txt table)
file(CONFIGURE OUTPUT generated/schemas.inc CONTENT "R\"table(@table@)table\"\n" @ONLY)
target_include_directories(assay_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Plug-ins that are compiled on the user's machine need these.
assay_share(include/assay/api abi.h dtype.h plugin.h value.h)
