# The component `runtime`: the program and its documents. Presets and traces are inside the program.
set(bin "${CMAKE_INSTALL_BINDIR}")
set(data "")
if(SKBUILD)
  # pip puts these two folders at the top of the environment.
  set(bin "${SKBUILD_SCRIPTS_DIR}")
  set(data "${SKBUILD_DATA_DIR}/")
endif()
set(documents "${data}${CMAKE_INSTALL_DOCDIR}")

# Libraries outside the system's folders, such as conda's, must still be found once it is installed.
if(NOT ARCHSIM_SOURCES)
  set_target_properties(archsim PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
endif()
install(TARGETS archsim DESTINATION "${bin}" COMPONENT runtime)
install(FILES "${PROJECT_BINARY_DIR}/archsim.1"
  DESTINATION "${data}${CMAKE_INSTALL_MANDIR}/man1" COMPONENT runtime)
install(FILES "${PROJECT_BINARY_DIR}/archsim.bash" RENAME archsim
  DESTINATION "${data}${CMAKE_INSTALL_DATADIR}/bash-completion/completions" COMPONENT runtime)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md DESTINATION "${documents}" COMPONENT runtime)
install(DIRECTORY docs DESTINATION "${documents}" COMPONENT runtime)
install(FILES LICENSE RENAME copyright DESTINATION "${documents}" COMPONENT runtime)

# Code from these Debian packages is inside the program, so their notices go with it.
set(built_in libcli11-dev libfast-float-dev libfmt-dev libjs-chart.js libprotozero-dev
  libtomlplusplus-dev libutfcpp-dev nlohmann-json3-dev rapidjson-dev)
foreach(package IN LISTS built_in)
  file(REAL_PATH "/usr/share/doc/${package}/copyright" notice)
  if(EXISTS "${notice}")
    install(FILES "${notice}" RENAME "${package}.txt" DESTINATION "${documents}/licenses" COMPONENT runtime)
  else()
    install(CODE "message(WARNING \"No licence of ${package} was found; add it before you pass this on\")"
      COMPONENT runtime)
  endif()
endforeach()
if(ARCHSIM_SOURCES)
  foreach(library libcsv systemc yaml-cpp zlib)
    install(FILES "${ARCHSIM_SOURCES}/${library}/debian/copyright" RENAME "${library}.txt"
      DESTINATION "${documents}/licenses" COMPONENT runtime OPTIONAL)
  endforeach()
endif()
