# The extension module. pip builds it through pyproject.toml, and the wheel carries the library beside it.

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
# nanobind's own sources are not ours to warn about.
set_directory_properties(PROPERTIES COMPILE_OPTIONS "")
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(gabbro_python NB_SUPPRESS_WARNINGS binding.cpp)
target_link_libraries(gabbro_python PRIVATE gabbro)
target_compile_options(gabbro_python PRIVATE -Wall -Wextra $<$<BOOL:${GABBRO_WERROR}>:-Werror>)
set_target_properties(gabbro_python PROPERTIES OUTPUT_NAME _core INSTALL_RPATH $ORIGIN)

# A wheel holds no links, so the library is one file under its soname.
get_target_property(soversion gabbro SOVERSION)
set_target_properties(gabbro PROPERTIES VERSION ${soversion})
install(TARGETS gabbro gabbro_python LIBRARY DESTINATION gabbro COMPONENT python NAMELINK_SKIP)
