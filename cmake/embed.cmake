# archsim_embed(TARGET FUNCTION GLOB...) builds the matching text files into TARGET, behind
# `std::span<const EmbeddedFile> FUNCTION()`, which its user declares. An empty GLOB matches nothing.
# Where the last folder of a GLOB is *, the files' names start with their folders'.
function(archsim_embed target function)
  set(files "")
  if(ARGN)
    file(GLOB files LIST_DIRECTORIES false CONFIGURE_DEPENDS ${ARGN})
  endif()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  list(LENGTH files count)
  set(rows "")
  foreach(path IN LISTS files)
    file(READ "${path}" text)
    get_filename_component(name "${path}" NAME)
    if(ARGV2 MATCHES "/\\*/[^/]*$")
      string(REGEX MATCH "[^/]+/[^/]+$" name "${path}")
    endif()
    string(APPEND rows "      {\"${name}\", R\"archsim(${text})archsim\"sv},\n")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  configure_file("${PROJECT_SOURCE_DIR}/cmake/embedded.cpp.in" "${source}" @ONLY)
  target_sources(${target} PRIVATE "${source}")
endfunction()

# archsim_embed_web(TARGET FUNCTION FOLDER SCRIPT...) does so for a folder's HTML and CSS, and for each
# SCRIPT bundled with the modules that it imports, since modules inside a page cannot import one another.
function(archsim_embed_web target function folder)
  file(GLOB modules CONFIGURE_DEPENDS "${folder}/*.js")
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${modules})
  set(bundles "${CMAKE_CURRENT_BINARY_DIR}/${function}")
  execute_process(COMMAND "${ARCHSIM_ESBUILD}" ${ARGN} --bundle --format=esm --charset=utf8
    --log-level=warning "--outdir=${bundles}" WORKING_DIRECTORY "${folder}" COMMAND_ERROR_IS_FATAL ANY)
  list(TRANSFORM ARGN PREPEND "${bundles}/" OUTPUT_VARIABLE scripts)
  archsim_embed(${target} ${function} "${folder}/*.html" "${folder}/*.css" ${scripts})
endfunction()
