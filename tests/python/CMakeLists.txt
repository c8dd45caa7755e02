# Python cannot load a sanitized library.
if(ASSAY_SANITIZE)
  return()
endif()

file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.py)
foreach(file IN LISTS files)
  string(REGEX REPLACE "test_(.*).py" "PythonPackage.\\1" name ${file})
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run ${PROJECT_BINARY_DIR}
                                ${CMAKE_CURRENT_SOURCE_DIR}/${file})
  set_tests_properties(${name} PROPERTIES LABELS quick TIMEOUT 1800 SKIP_RETURN_CODE 77)
endforeach()
