# The compiled libraries, as the system has them.
find_package(fmt REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(yaml-cpp REQUIRED IMPORTED_TARGET yaml-cpp)
# SystemC 2.3 has only a pkg-config file.
pkg_check_modules(SYSTEMC REQUIRED IMPORTED_TARGET systemc)

# Its headers link only if told the C++ standard that the library was built with.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::SYSTEMC)
set(CMAKE_REQUIRED_QUIET ON)
foreach(standard 201703 202002 201402 201103)
  check_cxx_source_compiles("
    #define SC_CPLUSPLUS ${standard}L
    #include <systemc>
    int sc_main(int, char**) { return 0; }" SYSTEMC_IS_${standard})
  if(SYSTEMC_IS_${standard})
    set(systemc_standard ${standard}L)
    break()
  endif()
endforeach()
if(NOT systemc_standard)
  message(FATAL_ERROR "SystemC does not link as C++11, 14, 17 or 20")
endif()

unset(CMAKE_REQUIRED_LIBRARIES)

function(archsim_library_from_system name library)
  add_library(archsim_${name} INTERFACE)
  target_link_libraries(archsim_${name} INTERFACE "${library}")
endfunction()

archsim_library_from_system(csv "${ARCHSIM_CSV_LIBRARY}")
archsim_library_from_system(systemc PkgConfig::SYSTEMC)
archsim_library_from_system(toml tomlplusplus::tomlplusplus)
archsim_library_from_system(yaml PkgConfig::yaml-cpp)
archsim_library_from_system(zlib ZLIB::ZLIB)
target_include_directories(archsim_csv SYSTEM INTERFACE "${ARCHSIM_CSV_INCLUDE_DIR}")
target_compile_definitions(archsim_systemc INTERFACE SC_CPLUSPLUS=${systemc_standard})
