# The algorithms need the core's queues and kernels, so they are part of it. They know nothing of MPI.
set(in_core ../distributed/mover.cpp ../api/grid_call.cpp ../api/grid_routines.cpp)
target_sources(gabbro_objects PRIVATE ${in_core})
# The other batches are then the same without MPI, which tools/check_python.sh relies on.
set_source_files_properties(${in_core} TARGET_DIRECTORY gabbro_objects PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_library(gabbro_mp SHARED
  blacs.cpp entries.cpp grid.cpp mpi_communicator.cpp scalapack.cpp scalapack_symbols.cpp scalapack_vectors.cpp)
add_library(Gabbro::mp ALIAS gabbro_mp)
gabbro_compile_in_batches(gabbro_mp)
gabbro_embed_runtime(gabbro_mp)
target_include_directories(gabbro_mp PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(gabbro_mp PUBLIC OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
target_link_libraries(gabbro_mp PUBLIC gabbro MPI::MPI_C PRIVATE ${CMAKE_DL_LIBS})
target_link_options(gabbro_mp PRIVATE LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
if(GABBRO_NCCL AND GABBRO_NCCL_INCLUDE)
  target_sources(gabbro_mp PRIVATE nccl_communicator.cpp)
  target_compile_definitions(gabbro_mp PRIVATE GABBRO_HAVE_NCCL)
  target_include_directories(gabbro_mp SYSTEM PRIVATE ${GABBRO_NCCL_INCLUDE})
  target_link_libraries(gabbro_mp PRIVATE ${GABBRO_NCCL} CUDA::cudart)
endif()
get_target_property(version gabbro VERSION)
get_target_property(soversion gabbro SOVERSION)
set_target_properties(gabbro_mp PROPERTIES
  EXPORT_NAME mp
  VERSION ${version}
  SOVERSION ${soversion}
  CXX_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src
  INSTALL_RPATH $ORIGIN
  INSTALL_RPATH_USE_LINK_PATH ON)

# An export of its own, so that only the projects that ask for it need MPI.
install(TARGETS gabbro_mp EXPORT GabbroMpTargets)
install(EXPORT GabbroMpTargets NAMESPACE Gabbro:: DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/Gabbro)
