# Optimising is most of a build, so it is spent where runs spend their time: on simulating, and on
# reading and reporting long traces. -Og compiles in about 60% of the time of -O2, and no later
# than -O0, which emits every inline function.
function(archsim_optimise source folder)
  set(level "")
  if(ARCHSIM_SANITIZE)  # only tests run, and their inputs are short
    if(NOT folder MATCHES "^(core/(engine|memory|models|program|values)|rtl_models|tests)(/|$)")
      set(level -Og)
    endif()
  elseif(folder MATCHES "^(frontends/(cuda/ptx|importers/logs|scalesim)|core/simt/assembler)$")  # files of any length pass through
    set(level -O1)
  elseif(folder MATCHES "^frontends/(cli|cuda|grading|importers|manual|pages|plugins|replay|timeloop)(/|$)")
    set(level -Og)
  endif()
  if(level AND NOT ARCHSIM_FUZZ)
    set_property(SOURCE "${source}" PROPERTY COMPILE_OPTIONS $<$<CONFIG:Release>:${level}>)
  endif()
endfunction()

# In a large unit GCC does not inline its appends, which costs a long JSON report a tenth more.
set(archsim_compiled_alone frontends/reports/json_writer.cpp)

# The linker keeps the first copy of an inline function that it meets. This has it meet the
# optimised ones first.
function(archsim_link_optimised_first program)
  target_sources(${program} PRIVATE $<TARGET_OBJECTS:archsim_core> $<TARGET_OBJECTS:archsim_rtl>
    "$<FILTER:$<TARGET_OBJECTS:archsim_frontends>,INCLUDE,frontends_re(aders|ports)|json_writer>")
endfunction()
