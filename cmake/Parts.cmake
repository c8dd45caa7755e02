# assay_part(<name> [SOURCES <file>...] [USES <target>...] [PRECOMPILE <header>...])
#
# Makes a folder the static library assay_<name>, whose headers are included as "assay/<name>/...".
# Each part has an include root of its own that holds only a link to its folder, so including a part
# that is not in USES, or among what those use, fails to compile. PRECOMPILE names headers that
# nearly all of its sources include.
#
# The folder is the current one. A name such as conformance/judge means the subfolder judge, with all
# of its .cpp files unless SOURCES are given, and makes the library assay_conformance_judge.
function(assay_part path)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "SOURCES;USES;PRECOMPILE")
  string(REPLACE / _ name ${path})
  set(folder ${CMAKE_CURRENT_SOURCE_DIR})
  if(path MATCHES "/(.+)")
    string(APPEND folder /${CMAKE_MATCH_1})
    if(NOT part_SOURCES)
      file(GLOB part_SOURCES CONFIGURE_DEPENDS ${folder}/*.cpp)
    endif()
  endif()
  set(root ${PROJECT_BINARY_DIR}/parts/${name})
  cmake_path(GET path PARENT_PATH parent)
  file(MAKE_DIRECTORY ${root}/assay/${parent})
  file(CREATE_LINK ${folder} ${root}/assay/${path} SYMBOLIC)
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
