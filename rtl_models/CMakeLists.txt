file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(archsim_rtl STATIC ${sources})
target_link_libraries(archsim_rtl PUBLIC archsim_core PRIVATE archsim_systemc)
# The loops over a row of PEs need the full vectoriser.
set_source_files_properties(tpu/mesh.cpp PROPERTIES COMPILE_OPTIONS -O3)
archsim_unity_by_folder(archsim_rtl)
