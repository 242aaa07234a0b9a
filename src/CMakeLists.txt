# The shared library exports the C interface alone; the unit tests link the same objects to reach the rest.
add_library(gabbro_objects OBJECT
  core/log.cpp
  core/settings.cpp
  core/tuning.cpp
  runtime/backend.cpp
  runtime/context.cpp
  runtime/copy_crew.cpp
  runtime/courier.cpp
  runtime/cpu.cpp
  runtime/dormancy.cpp
  runtime/host_backend.cpp
  runtime/host_queue.cpp
  runtime/memory_pool.cpp
  runtime/queue.cpp
  runtime/timeline.cpp
  triangular/solve.cpp
  lu/factor.cpp
  lu/row_permuter.cpp
  lu/steps.cpp
  refine/butterfly.cpp
  refine/gmres.cpp
  refine/ladder.cpp
  refine/linear_system.cpp
  refine/refiner.cpp
  refine/small_system.cpp
  cholesky/factor.cpp
  cholesky/steps.cpp
  inverse/condition.cpp
  inverse/inverter.cpp
  qr/factor.cpp
  stacks/job.cpp
  stacks/on_cpu.cpp
  stacks/orthogonal.cpp
  stacks/spectra.cpp
  stacks/square.cpp
  out_of_core/streamer.cpp
  out_of_core/strip_solver.cpp)
set_target_properties(gabbro_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  CXX_VISIBILITY_PRESET hidden
  CUDA_VISIBILITY_PRESET hidden
  VISIBILITY_INLINES_HIDDEN ON)
gabbro_compile_in_batches(gabbro_objects)

add_library(gabbro_dependencies INTERFACE)
target_include_directories(gabbro_dependencies INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(gabbro_dependencies INTERFACE gabbro_headers gabbro_blas Threads::Threads)
target_link_libraries(gabbro_objects PRIVATE gabbro_dependencies)

if(GABBRO_CUDA)
  target_sources(gabbro_objects PRIVATE runtime/cuda_backend.cpp runtime/cuda_queue.cpp)
  target_link_libraries(gabbro_dependencies INTERFACE CUDA::cudart CUDA::cublas CUDA::cusparse)
endif()
add_subdirectory(${PROJECT_SOURCE_DIR}/magmablas ${PROJECT_BINARY_DIR}/magmablas)
add_subdirectory(api)

add_library(gabbro SHARED $<TARGET_OBJECTS:gabbro_objects>)
add_library(Gabbro::gabbro ALIAS gabbro)
gabbro_embed_runtime(gabbro)
target_link_libraries(gabbro PUBLIC gabbro_headers PRIVATE $<BUILD_INTERFACE:gabbro_dependencies>)
set_target_properties(gabbro PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
if(GABBRO_ILP64)  # the symbols are the same, so only the soname keeps a program from loading the other width
  set_target_properties(gabbro PROPERTIES VERSION ${PROJECT_VERSION}-ilp64 SOVERSION ${PROJECT_VERSION_MAJOR}-ilp64)
endif()

add_subdirectory(lapack)
if(GABBRO_MPI)
  add_subdirectory(mp)
endif()

add_library(gabbro_internal INTERFACE)
target_link_libraries(gabbro_internal INTERFACE $<TARGET_OBJECTS:gabbro_objects> gabbro_dependencies)
add_dependencies(gabbro_internal gabbro_objects)
