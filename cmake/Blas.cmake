# gabbro_blas: OpenBLAS with its own cblas.h, and LAPACKE. CMAKE_PREFIX_PATH selects another installation.

find_path(GABBRO_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas-pthread openblas)
find_library(GABBRO_OPENBLAS_LIBRARY openblas)
find_path(GABBRO_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas)
find_library(GABBRO_LAPACKE_LIBRARY NAMES lapacke openblas)  # OpenBLAS holds it, except in Debian's packages
if(NOT GABBRO_OPENBLAS_INCLUDE_DIR OR NOT GABBRO_OPENBLAS_LIBRARY OR NOT GABBRO_LAPACKE_INCLUDE_DIR)
  unset(GABBRO_LAPACKE_LIBRARY CACHE)
  message(FATAL_ERROR "Gabbro needs OpenBLAS and LAPACKE. On Debian or Ubuntu: apt-get install libopenblas-dev liblapacke-dev")
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_library(gabbro_blas INTERFACE)
target_include_directories(gabbro_blas SYSTEM INTERFACE ${GABBRO_OPENBLAS_INCLUDE_DIR} ${GABBRO_LAPACKE_INCLUDE_DIR})
target_link_libraries(gabbro_blas INTERFACE ${GABBRO_LAPACKE_LIBRARY} ${GABBRO_OPENBLAS_LIBRARY} Threads::Threads)
