# The target archsim::archsim, for outside projects: the headers in include/, and the libraries to
# link. It compiles nothing of its own. cmake/archsim-config.cmake.in makes its installed twin.
add_library(archsim_api INTERFACE)
add_library(archsim::archsim ALIAS archsim_api)
target_compile_features(archsim_api INTERFACE cxx_std_20)
target_include_directories(archsim_api INTERFACE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(archsim_api INTERFACE fmt::fmt $<LINK_ONLY:archsim_frontends>)
get_directory_property(link_options LINK_OPTIONS)  # the sanitizers', if any
target_link_options(archsim_api INTERFACE ${link_options})

# A project that fetches archsim links it statically, and needs none of it installed.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)
set(archive_dir "${CMAKE_INSTALL_LIBDIR}/archsim")
set(config_dir "${CMAKE_INSTALL_LIBDIR}/cmake/archsim")
set(archives archsim_frontends archsim_rtl archsim_core)  # in the order of linking
set(modules systemc yaml-cpp)

configure_package_config_file(cmake/archsim-config.cmake.in package/archsim-config.cmake
  INSTALL_DESTINATION "${config_dir}" PATH_VARS archive_dir CMAKE_INSTALL_INCLUDEDIR
  NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/archsim-config-version.cmake COMPATIBILITY AnyNewerVersion)

install(TARGETS ${archives} ARCHIVE DESTINATION "${archive_dir}" COMPONENT development)
install(DIRECTORY include/archsim TYPE INCLUDE COMPONENT development)
install(FILES "${PROJECT_BINARY_DIR}/package/archsim-config.cmake"
  "${PROJECT_BINARY_DIR}/package/archsim-config-version.cmake"
  DESTINATION "${config_dir}" COMPONENT development)
