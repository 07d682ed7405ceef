# For the builds that need no library where they run: WebAssembly, and the portable wheel.
# ARCHSIM_SOURCES is a folder with the sources of zlib, libcsv, yaml-cpp and SystemC, and protozero's
# headers; scripts/standalone.sh fills one. The other libraries need only their headers.
function(archsim_library_from_source name folder headers)
  set(root "${ARCHSIM_SOURCES}/${folder}")
  list(TRANSFORM ARGN PREPEND "${root}/" OUTPUT_VARIABLE patterns)
  file(GLOB sources ${patterns})
  list(FILTER sources EXCLUDE REGEX "/sc_main\\.cpp$")  # archsim has a main of its own
  if(NOT sources)
    message(FATAL_ERROR "${root} does not hold that library's sources")
  endif()
  add_library(archsim_${name} STATIC ${sources})
  target_include_directories(archsim_${name} SYSTEM PUBLIC "${root}/${headers}")
  target_compile_options(archsim_${name} PRIVATE -w -Wno-error -O1)
  set_target_properties(archsim_${name} PROPERTIES CXX_STANDARD 17)
endfunction()

enable_language(C)
archsim_library_from_source(zlib zlib . adler32.c crc32.c inffast.c inflate.c inftrees.c zutil.c)
archsim_library_from_source(csv libcsv . libcsv.c)
archsim_library_from_source(yaml yaml-cpp include src/*.cpp)
archsim_library_from_source(systemc systemc src src/sysc/*/*.cpp src/sysc/datatypes/*/*.cpp)
set_target_properties(archsim_yaml archsim_systemc PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
set_source_files_properties("${ARCHSIM_SOURCES}/systemc/src/sysc/datatypes/fx/sc_fxval.cpp"
  "${ARCHSIM_SOURCES}/systemc/src/sysc/utils/sc_utils_ids.cpp" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(archsim_yaml PUBLIC YAML_CPP_STATIC_DEFINE)
# archsim's modules have no threads, so SystemC's coroutines never run; these need no assembler.
target_compile_definitions(archsim_systemc PUBLIC SC_USE_PTHREADS SC_CPLUSPLUS=201703L
  PRIVATE SC_BUILD SC_INCLUDE_FX)

add_library(archsim_toml INTERFACE)

# fmt's headers hold all its code. Compiling it once saves seconds in every unit.
add_library(archsim_fmt STATIC cmake/fmt_instances.cpp)
add_library(fmt::fmt ALIAS archsim_fmt)
target_include_directories(archsim_fmt SYSTEM PUBLIC "${ARCHSIM_FMT_INCLUDE_DIR}")
target_include_directories(archsim_toml SYSTEM INTERFACE "${ARCHSIM_TOML_INCLUDE_DIR}")
