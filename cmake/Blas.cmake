# gabbro_blas: OpenBLAS with its own cblas.h, and LAPACKE. CMAKE_PREFIX_PATH selects another installation.

# A program with 64-bit integers brings a BLAS that has them too, under the same symbols, so ours must match.
set(bits "")
if(GABBRO_ILP64)
  set(bits 64)
endif()

find_path(GABBRO_OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas${bits}-pthread openblas${bits})
find_library(GABBRO_OPENBLAS_LIBRARY openblas${bits})
find_path(GABBRO_LAPACKE_INCLUDE_DIR lapacke.h PATH_SUFFIXES openblas${bits})
# OpenBLAS holds it, except in Debian's packages.
find_library(GABBRO_LAPACKE_LIBRARY NAMES lapacke${bits} openblas${bits})
if(NOT GABBRO_OPENBLAS_INCLUDE_DIR OR NOT GABBRO_OPENBLAS_LIBRARY OR NOT GABBRO_LAPACKE_INCLUDE_DIR)
  unset(GABBRO_OPENBLAS_INCLUDE_DIR CACHE)
  unset(GABBRO_LAPACKE_LIBRARY CACHE)
  message(FATAL_ERROR "Gabbro needs OpenBLAS and LAPACKE. On Debian or Ubuntu: "
    "apt-get install libopenblas${bits}-dev liblapacke${bits}-dev")
endif()

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)

add_library(gabbro_blas INTERFACE)
target_include_directories(gabbro_blas SYSTEM INTERFACE ${GABBRO_OPENBLAS_INCLUDE_DIR} ${GABBRO_LAPACKE_INCLUDE_DIR})
target_link_libraries(gabbro_blas INTERFACE ${GABBRO_LAPACKE_LIBRARY} ${GABBRO_OPENBLAS_LIBRARY} Threads::Threads)
target_compile_definitions(gabbro_blas INTERFACE $<$<BOOL:${GABBRO_ILP64}>:LAPACK_ILP64>)
