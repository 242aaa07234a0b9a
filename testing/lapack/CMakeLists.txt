# tools/check_lapack.sh has the tests that need other programs.

add_executable(time_dgesv time_dgesv.c)
target_link_libraries(time_dgesv PRIVATE ${GABBRO_OPENBLAS_LIBRARY} m)

# The linker drops the LAPACK, of which this program needs nothing else.
add_executable(time_dgesv_linked time_dgesv.c)
target_link_libraries(time_dgesv_linked PRIVATE Gabbro::lapack m)
gabbro_program_test(lapack.linked_alone 0 "dgesv_ size=70x70 path=forwarded reason=small info=0.*error"
  env GABBRO_LOG=1 $<TARGET_FILE:time_dgesv_linked> 70 0)

add_executable(lapack_linked_test linked_test.cpp)
target_link_libraries(lapack_linked_test PRIVATE Gabbro::lapack Gabbro::gabbro)
set(line "[^\n]*\n")
string(CONCAT expected
  "^gabbro: magma_dgetrf [^\n]*path=cpu${line}gabbro: magma_dpotrf [^\n]*path=cpu${line}"
  "gabbro: magma_dgeqrf [^\n]*path=cpu${line}gabbro: magma_dgetrf_gpu_expert [^\n]*cpu_panels=4${line}"
  "xerbla: DGESV 4\n[^\n]*reason=invalid info=-4\nbad lda: failed\n"
  ".*reason=declined info=0\nearly fault: right\n"
  ".*xerbla: DGESV 4\n[^\n]*path=lost info=-4\nlate fault: failed\n"
  ".*path=served.*traps kept")
gabbro_program_test(lapack.linked_with_core 0 "${expected}"
  env GABBRO_LOG=1 GABBRO_BACKEND=host $<TARGET_FILE:lapack_linked_test>)

add_library(as_linked MODULE as_linked.c)
target_link_libraries(as_linked PRIVATE gabbro_lapack ${GABBRO_OPENBLAS_LIBRARY})
target_link_options(as_linked PRIVATE LINKER:--no-as-needed)
