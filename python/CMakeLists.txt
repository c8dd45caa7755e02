# The package, and the harness as the library that it loads. With assay_serve, a Python that has
# registered kernels in it can be a worker.
assay_part(python/library USES assay_conformance_options assay_perf_paths)
target_compile_options(assay_python_library PRIVATE -O1)

add_library(assay_library MODULE ${PROJECT_SOURCE_DIR}/conformance/worker/worker_main.cpp)
target_link_libraries(assay_library PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,assay_python_library>)
target_link_options(assay_library PRIVATE LINKER:--no-undefined)

# Workers in another Python import this copy, and so can a user of a build tree.
file(GLOB_RECURSE modules RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS assay/*.py)
foreach(module IN LISTS modules ITEMS assay/py.typed)
  configure_file(${module} ${ASSAY_SHARE_DIR}/python/${module} COPYONLY)
endforeach()
