assay_part(api SOURCES schema.cpp)

# The table is compiled in as a string literal.
file(GLOB groups CONFIGURE_DEPENDS schemas/*.txt)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${groups})
foreach(group IN LISTS groups)
  file(READ ${group} text)
  string(APPEND table "R\"table(${text})table\"\n")
endforeach()
file(CONFIGURE OUTPUT generated/schemas.inc CONTENT "@table@" @ONLY)
target_include_directories(assay_api PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

# Plug-ins that are compiled on the user's machine need these.
assay_share(include/assay/api abi.h dtype.h kernels.h plugin.h schema.h schema_parser.h value.h)
file(GLOB helpers CONFIGURE_DEPENDS kernels/*.h)
assay_share(include/assay/api/kernels ${helpers} ${CMAKE_CURRENT_BINARY_DIR}/generated/schemas.inc)
