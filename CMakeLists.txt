cmake_minimum_required(VERSION 4.4)

# Before project(), which would create the entry empty.
set(CMAKE_BUILD_TYPE Release CACHE STRING "Release, RelWithDebInfo or Debug")

project(Gabbro VERSION 0.1.0 DESCRIPTION "Dense linear algebra on GPUs behind MAGMA's C interface" LANGUAGES C CXX)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "Gabbro needs GCC 16 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
    "Name another in CC and CXX, and configure again with --fresh.")
endif()

option(GABBRO_TESTING "Build the testers, the unit tests and the examples" ${PROJECT_IS_TOP_LEVEL})
option(GABBRO_ILP64 "Make magma_int_t 64 bits wide" OFF)
option(GABBRO_BATCH_KERNELS "Compile the kernels in batches, which is quicker but makes first calls load more" OFF)
option(GABBRO_WERROR "Treat compiler warnings as errors" OFF)
set(GABBRO_SANITIZE "" CACHE STRING "Sanitizers for host code, such as address,undefined or thread")

include(GNUInstallDirs)
include(cmake/Cuda.cmake)
include(cmake/Blas.cmake)
include(cmake/Mpi.cmake)
include(cmake/CompilerOptions.cmake)

configure_file(include/magma_config.h.in include/magma_config.h @ONLY)
add_library(gabbro_headers INTERFACE)
target_include_directories(gabbro_headers INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
if(GABBRO_CUDA)
  target_link_libraries(gabbro_headers INTERFACE CUDA::toolkit)
endif()

add_subdirectory(src)
target_link_options(gabbro PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
if(GABBRO_CUDA AND TARGET CUDA::nvrtc AND NOT SKBUILD)
  add_subdirectory(src/jit)
endif()
include(cmake/Fortran.cmake)
include(cmake/Install.cmake)
if(SKBUILD)
  add_subdirectory(src/python)
endif()

if(GABBRO_TESTING AND GABBRO_ILP64)  # the other tests and the testers take magma_int_t for an int
  enable_testing()
  add_subdirectory(testing/install)
elseif(GABBRO_TESTING)
  enable_testing()
  add_subdirectory(testing)
  add_subdirectory(testing/lapack)
  add_subdirectory(examples)
  if(GABBRO_MPI)
    add_subdirectory(testing/distributed)
  endif()
  if(TARGET gabbro_fortran_module)
    add_subdirectory(testing/fortran)
  endif()
  find_package(GTest)
  if(GTest_FOUND)
    add_subdirectory(testing/device)
    if(TARGET gabbro_jit AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)  # for its way of loading kernels
      add_subdirectory(testing/jit)
    endif()
    add_subdirectory(testing/unit)
    set_property(DIRECTORY testing/unit PROPERTY LABELS unit)
    add_dependencies(gabbro_tests gabbro)  # one test loads it, to see what it exports
  else()
    message(STATUS "Gabbro: the unit tests are left out, since they need GoogleTest (libgtest-dev)")
  endif()
endif()
