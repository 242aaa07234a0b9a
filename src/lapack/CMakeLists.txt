target_sources(gabbro_objects PRIVATE serve.cpp)
# The core's calls of its own entries must not reach a MAGMA that the program has loaded.
target_link_options(gabbro PRIVATE LINKER:-Bsymbolic-functions)

# It needs only the C library: even libstdc++, if preloaded, would displace the one that a program brings.
add_library(gabbro_lapack SHARED dispatch.cpp own_lapack.cpp routines.cpp symbols.cpp)
add_library(Gabbro::lapack ALIAS gabbro_lapack)
add_dependencies(gabbro_lapack gabbro)
target_include_directories(gabbro_lapack PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(gabbro_lapack PRIVATE GABBRO_CORE_SONAME="$<TARGET_SONAME_FILE_NAME:gabbro>")
target_compile_options(gabbro_lapack PRIVATE -fno-exceptions -funwind-tables)
target_link_libraries(gabbro_lapack PRIVATE ${CMAKE_DL_LIBS} Threads::Threads)
target_link_options(gabbro_lapack PRIVATE LINKER:--as-needed LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
set_target_properties(gabbro_lapack PROPERTIES
  EXPORT_NAME lapack
  UNITY_BUILD OFF  # its files bring the names of jobs and of routines into scope, and they clash
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:gabbro>
  BUILD_WITH_INSTALL_RPATH ON
  INSTALL_RPATH $ORIGIN)
install(TARGETS gabbro_lapack EXPORT GabbroTargets)
