# `cpack` makes archsim_VERSION_ARCH.deb, and libarchsim-dev for plug-ins.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The archsim authors <archsim@localhost>" CACHE STRING "The .deb's maintainer")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_LIST_DIR}/debian_staging.cmake")
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME archsim)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION science)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
  "One trace of GEMMs, convolutions and vector ops drives a CPU, a SIMT GPU and
a systolic-array TPU. The report explains every cycle.")

set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libarchsim-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS clang)  # for .cu files
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS
  "archsim (= ${PROJECT_VERSION}), libcsv-dev, libfmt-dev, libsystemc-dev, libtomlplusplus-dev, libyaml-cpp-dev, zlib1g-dev, pkgconf | pkg-config")
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION
  "Headers and libraries for plug-ins, which add a machine model or a warp
scheduler to archsim.")
install(FILES LICENSE RENAME copyright
  DESTINATION "${CMAKE_INSTALL_DATAROOTDIR}/doc/libarchsim-dev" COMPONENT development)
include(CPack)
