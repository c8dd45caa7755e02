# assay_part(<name> [SOURCES <file>...] [USES <target>...] [PRECOMPILE <header>...])
#
# Makes the current folder the static library assay_<name>, whose headers are included as
# "assay/<name>/...". Each part has an include root of its own that holds only a link to its
# folder, so including a part that is not in USES fails to compile. PRECOMPILE names headers that
# nearly all of its sources include.
function(assay_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES;PRECOMPILE")
  set(root ${PROJECT_BINARY_DIR}/parts/${name})
  file(MAKE_DIRECTORY ${root}/assay)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/assay/${name} SYMBOLIC)
  add_library(assay_${name} STATIC ${part_SOURCES})
  target_include_directories(assay_${name} PUBLIC $<BUILD_INTERFACE:${root}>)
  target_link_libraries(assay_${name} PUBLIC ${part_USES})
  if(ASSAY_PRECOMPILE AND part_PRECOMPILE)
    target_precompile_headers(assay_${name} PRIVATE ${part_PRECOMPILE})
  endif()
endfunction()

# assay_share(<folder> <file>...)
#
# Copies files that `assay` needs at run time to share/assay/<folder>.
function(assay_share folder)
  foreach(file IN LISTS ARGN)
    cmake_path(GET file FILENAME name)
    configure_file(${file} ${ASSAY_SHARE_DIR}/${folder}/${name} COPYONLY)
  endforeach()
endfunction()

# assay_share_tree(<folder> <source folder>)
#
# The same for a folder with all that is in it.
function(assay_share_tree folder source)
  cmake_path(ABSOLUTE_PATH source)
  file(GLOB_RECURSE files RELATIVE ${source} CONFIGURE_DEPENDS ${source}/*)
  foreach(file IN LISTS files)
    configure_file(${source}/${file} ${ASSAY_SHARE_DIR}/${folder}/${file} COPYONLY)
  endforeach()
endfunction()
