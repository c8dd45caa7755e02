# `cmake --install`, and the .tar.gz and .deb that `cpack` makes of it.

set_target_properties(assay PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS assay DESTINATION bin)
# The build tree has the layout of an installation, so whatever is put in these is installed.
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/assay ${PROJECT_BINARY_DIR}/lib/cmake DESTINATION lib
        USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE PATTERN AssayReference* EXCLUDE)
install(DIRECTORY ${ASSAY_SHARE_DIR} DESTINATION share PATTERN __pycache__ EXCLUDE)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/assay)
install(DIRECTORY docs DESTINATION share/doc/assay)

# The component `reference`. Unlike the rest, it has other paths in a build tree.
set_target_properties(assay_reference PROPERTIES EXPORT_NAME reference)
set_target_properties(assay_api PROPERTIES EXPORT_NAME schemas)
install(TARGETS assay_reference assay_api EXPORT AssayReference
        DESTINATION lib/assay INCLUDES DESTINATION share/assay/include)
install(EXPORT AssayReference NAMESPACE Assay:: DESTINATION lib/cmake/Assay)
export(EXPORT AssayReference NAMESPACE Assay:: FILE ${ASSAY_PACKAGE_DIR}/AssayReference.cmake)
install(DIRECTORY backend/api backend/reference
                  ${PROJECT_BINARY_DIR}/backend/reference/generated/assay/reference
        DESTINATION share/assay/include/assay
        FILES_MATCHING PATTERN *.h PATTERN generator EXCLUDE PATTERN schemas EXCLUDE)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_NAME assay)
set(CPACK_PACKAGE_CONTACT "The Assay developers")
set(CPACK_PACKAGE_DESCRIPTION
    "Checks a tensor backend against the semantics of PyTorch's ATen operators,
and gates pull requests on exact instruction counts.")
set(CPACK_PACKAGE_FILE_NAME assay-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The libraries are read from the binaries. The programs are each needed by one command only.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "cmake, g++, git, libgtest-dev, make, python3, valgrind")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libeigen3-dev, libfmt-dev, libopenblas-dev")
include(CPack)
