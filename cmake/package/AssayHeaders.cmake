# The targets that are only headers.

function(_assay_header_target name standard)
  # With the links resolved first, since the package may have been found under /lib, not /usr/lib.
  get_filename_component(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR} REALPATH)
  get_filename_component(headers ${here}/../../../share/assay/include ABSOLUTE)
  add_library(Assay::${name} INTERFACE IMPORTED)
  target_include_directories(Assay::${name} INTERFACE ${headers})
  target_compile_features(Assay::${name} INTERFACE cxx_std_${standard})
endfunction()

_assay_header_target(api 20)
_assay_header_target(gtest 17)
_assay_header_target(case 17)

target_link_options(Assay::case INTERFACE -pthread)
find_path(VALGRIND_INCLUDE_DIR valgrind/callgrind.h)
if(VALGRIND_INCLUDE_DIR)
  target_include_directories(Assay::case INTERFACE ${VALGRIND_INCLUDE_DIR})
endif()
