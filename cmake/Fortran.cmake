# The magmaf_ symbols and the module's source, which need no Fortran compiler; and magma.mod, if there is one.

set(fortran_list ${PROJECT_SOURCE_DIR}/src/fortran)
set(fortran_symbols ${PROJECT_BINARY_DIR}/src/fortran/symbols.cpp)
set(fortran_module ${PROJECT_BINARY_DIR}/include/magma.f90)
set(fortran_integer c_int32_t)
if(GABBRO_ILP64)
  set(fortran_integer c_int64_t)
endif()
execute_process(COMMAND ${CMAKE_COMMAND} -DSYMBOLS=${fortran_symbols} -DMODULE=${fortran_module}
  -DINTEGER_KIND=${fortran_integer} -P ${fortran_list}/Generate.cmake COMMAND_ERROR_IS_FATAL ANY)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
  ${fortran_list}/Generate.cmake ${fortran_list}/routines.txt ${fortran_list}/magma.f90.in)

add_library(gabbro_fortran_symbols OBJECT ${fortran_symbols})
set_target_properties(gabbro_fortran_symbols PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
target_link_libraries(gabbro_fortran_symbols PRIVATE gabbro_dependencies)
target_sources(gabbro PRIVATE $<TARGET_OBJECTS:gabbro_fortran_symbols>)
install(FILES ${fortran_module} TYPE INCLUDE)

option(GABBRO_FORTRAN "Compile the Fortran module, if there is a Fortran compiler" ON)
if(GABBRO_FORTRAN)
  include(CheckLanguage)
  check_language(Fortran)
endif()
if(NOT GABBRO_FORTRAN OR NOT CMAKE_Fortran_COMPILER)
  return()
endif()

enable_language(Fortran)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  add_compile_options("$<$<COMPILE_LANGUAGE:Fortran>:-std=f2008;-Wall;-Wimplicit-interface>")
endif()

# The module file lies beside the headers, so whatever finds those finds it.
add_library(gabbro_fortran_module OBJECT ${fortran_module})
set_target_properties(gabbro_fortran_module PROPERTIES Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/include)
add_dependencies(gabbro gabbro_fortran_module)
# So that a parent project's Fortran files wait for it.
target_link_libraries(gabbro INTERFACE $<BUILD_INTERFACE:gabbro_fortran_module>)
install(FILES ${PROJECT_BINARY_DIR}/include/magma.mod TYPE INCLUDE)
