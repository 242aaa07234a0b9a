# Runs the testers and the benchmark as a user would.

# gabbro_program_test(NAME STATUS PATTERN COMMAND...): the command must exit with STATUS and print PATTERN.
function(gabbro_program_test name status pattern)
  add_test(NAME ${name} COMMAND sh -c "\"$@\" 2>&1; echo \"exit status $?\"" sh ${ARGN})
  set_tests_properties(${name} PROPERTIES PASS_REGULAR_EXPRESSION "${pattern}.*exit status ${status}\n$")
endfunction()

set(testing_ ${CMAKE_CURRENT_BINARY_DIR}/testing_)
set(samples ${PROJECT_SOURCE_DIR}/examples/matrices)
set(sizes -n 0:2:1 -n 33 -n 150 --nb 16 --nrhs 3 --nowarmup)

foreach(p s d c z)
  gabbro_program_test(testers.${p}getrf 0 " ok " ${testing_}${p}getrf ${sizes} -n 40,70 --version 1,2)
  gabbro_program_test(testers.${p}getrf_gpu 0 " ok " ${testing_}${p}getrf_gpu ${sizes} -n 70,40 --version 1,2,3,4,5)
  gabbro_program_test(testers.${p}gesv 0 " ok " ${testing_}${p}gesv ${sizes} -l)
  gabbro_program_test(testers.${p}gesv_gpu 0 " ok " ${testing_}${p}gesv_gpu ${sizes} --version 1,2,3,4,5)
  gabbro_program_test(testers.${p}potrf 0 "R_lapack.* ok " ${testing_}${p}potrf ${sizes} --uplo L,U -c)
  gabbro_program_test(testers.${p}potrf_gpu 0 " ok " ${testing_}${p}potrf_gpu ${sizes} --uplo L,U --version 1,2,3,4 -c)
  gabbro_program_test(testers.${p}posv 0 " ok " ${testing_}${p}posv ${sizes} --uplo L,U)
  gabbro_program_test(testers.${p}posv_gpu 0 " ok " ${testing_}${p}posv_gpu ${sizes} --uplo L,U --version 1,2,3,4)
endforeach()

foreach(p s z)
  foreach(routine getrf gesv potrf posv)
    foreach(form m mgpu)
      gabbro_program_test(testers.${p}${routine}_${form} 0 "ngpu 3.* ok " env GABBRO_DEVICES=3 GABBRO_MIN_SIZE=0
        GABBRO_MEMORY_LIMIT=1M ${testing_}${p}${routine}_${form} ${sizes} -n 500 --ngpu 3 --uplo L,U --pageable)
    endforeach()
  endforeach()
endforeach()

foreach(routine sgeqrf zgeqrf_gpu dgeqrf_m cgeqrf_mgpu zgelqf sgelqf_gpu cgels dgels_gpu dormqr zunmqr_gpu cunmlq
    sorgqr cungqr_gpu zunglq)
  gabbro_program_test(testers.${routine} 0 " ok " env GABBRO_DEVICES=2 ${testing_}${routine} ${sizes} -n 70,40 -n 40,70
    --ngpu 2 -l)
endforeach()

set(refined " ok [^\n]*iter +[1-9]")
gabbro_program_test(testers.dsgesv_gpu 0 ${refined} ${testing_}dsgesv_gpu ${sizes} --version 1,2,3,4,5)
gabbro_program_test(testers.dxgesv_gpu 0 ${refined} ${testing_}dxgesv_gpu ${sizes} --version 1,2,3,4 -T -l)
gabbro_program_test(testers.zcgesv_gpu 0 ${refined} ${testing_}zcgesv_gpu ${sizes} --version 1,2 -C)
gabbro_program_test(testers.dsposv_gpu 0 ${refined} ${testing_}dsposv_gpu ${sizes} --uplo L,U --version 1,2,3,4)
gabbro_program_test(testers.zcposv_gpu 0 ${refined} ${testing_}zcposv_gpu ${sizes} --uplo L,U --version 1,2)
gabbro_program_test(testers.cgesv_rbt 0 " ok " ${testing_}cgesv_rbt ${sizes})
gabbro_program_test(testers.hgetrf_gpu 0 " ok " ${testing_}hgetrf_gpu ${sizes} -n 70,40 --version 1,2)
gabbro_program_test(testers.shpotrf_gpu 0 " ok " ${testing_}shpotrf_gpu ${sizes})

gabbro_program_test(testers.check_by_solving 0 "Ax-b.* ok " ${testing_}zgetrf_gpu ${sizes} -c2 -C --version 1,2)
gabbro_program_test(testers.generators 0 " ok " ${testing_}dgesv_gpu -n 60 --cond 1e12
  --matrix svd_geo --matrix heev_cluster0 --matrix rands_large --matrix randn_small --matrix jordan)
gabbro_program_test(testers.ranges 0 "=\n +9 +2 [^\n]*\n +6 +4 [^\n]*\n +5 +5 " ${testing_}dgetrf -n 9:0:-3,2:4:2 -n 5)
gabbro_program_test(testers.file_as_csv 0 "^routine,mode,[^\n]*\ndposv,gpu,U,5,5,1,.*,ok,"
  ${testing_}dposv_gpu -U --csv --matrix ${samples}/springs.mtx)
gabbro_program_test(testers.help 0 "Usage: testing_cposv" ${testing_}cposv --help)
gabbro_program_test(testers.counts_failures 2 "failed" ${testing_}dgetrf_gpu -n 20 --niter 2 --tol 0)
gabbro_program_test(testers.status_does_not_wrap 125 "failed" ${testing_}sgetrf -n 2 --niter 256 --tol 0 --nowarmup)
gabbro_program_test(testers.singular 1 "info 2.*singular" ${testing_}dgesv_gpu -n 3 --matrix ones)
gabbro_program_test(testers.indefinite 1 "indefinite" ${testing_}dpotrf_gpu -n 20 --matrix heev)
gabbro_program_test(testers.not_hermitian 1 "not-hermitian" ${testing_}zposv --matrix ${samples}/circuit.mtx)
gabbro_program_test(testers.complex_file 1 "is complex" ${testing_}dgesv --matrix ${samples}/circuit.mtx)
gabbro_program_test(testers.unknown_option 1 "--fast: unknown" ${testing_}dgetrf --fast)
gabbro_program_test(testers.unknown_matrix 1 "unknown matrix 'svd_big'" ${testing_}dgetrf --matrix svd_big)
gabbro_program_test(testers.bad_version 1 "--version: '6'" ${testing_}dgetrf_gpu --version 6)
gabbro_program_test(testers.bad_range 1 "does not lead" ${testing_}dgetrf -n 10:20:-1)
gabbro_program_test(testers.too_many_sizes 1 "more than 1050" ${testing_}dgetrf -n 1:2000000000:1)
gabbro_program_test(testers.too_large 1 "not enough host memory" ${testing_}zgetrf -n 2000000000)

gabbro_program_test(benchmark.sweeps 0 " 64 rows, 0 failures" $<TARGET_FILE:gabbro_benchmark> --budget 0
  -p s,z -m native,gpu,hybrid -n 33,140,70x40 + -r getrs,potrs -p d,c --trans N,T,C --nrhs 1,n -n 141
  + -r getrs -n 9 --nrhs 1,2,3,4 --csv benchmark.csv)
gabbro_program_test(benchmark.whole_solves 0 "svd 1e.02  steps [1-9].*svd 1e.12  steps -.* 30 rows, 0 failures"
  $<TARGET_FILE:gabbro_benchmark> --budget 0 -r gesv -m gpu,automatic,solve -n 150 --cond 1e2,1e12
  --matrices uniform,positive,normal,dominant,svd + -r posv -p d,z -m gpu,classical,solve -n 141)
gabbro_program_test(benchmark.host_and_dealt 0 "LAPACK.* 24 rows, 0 failures" env GABBRO_DEVICES=2 MAGMA_NUM_GPUS=2
  $<TARGET_FILE:gabbro_benchmark> --budget 0 -r getrf,posv -m host,pinned,m,mgpu -n 9,400)
gabbro_program_test(benchmark.orthogonal 0 " 32 rows, 0 failures" $<TARGET_FILE:gabbro_benchmark> --budget 0
  -r geqrf,gels,unmqr,ungqr -p s,z -m gpu,host -n 140,300x40)
gabbro_program_test(benchmark.timeline 0 "name.:.panel" sh -c
  "\"$0\" -r getrf -m gpu -n 50 --timeline timelines && cat timelines/dgetrf_50_gpu.json" $<TARGET_FILE:gabbro_benchmark>)
gabbro_program_test(benchmark.too_large 1 "too large.* ok" $<TARGET_FILE:gabbro_benchmark> -r getrf -n 2000000000,10)
gabbro_program_test(benchmark.bad_option 1 "'gesvd' is not one of" $<TARGET_FILE:gabbro_benchmark> -r gesvd)

gabbro_program_test(tools.check_matrices 0
  "loads.mtx +5 x 1 +not-square.*springs.mtx +5 x 5 +5 ok[^\n]* 10 ok.*circuit.mtx +3 x 3 +5 ok[^\n]*not-hermitian"
  ${PROJECT_SOURCE_DIR}/tools/check_matrices.sh ${PROJECT_BINARY_DIR} ${samples})

# A compiler can drop GABBRO_VECTORISED's copies silently, which only makes the CPU's loops slow.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64" AND NOT GABBRO_SANITIZE)
  gabbro_program_test(library.vector_widths 0 "^4\n" sh -c
    "\"$0\" \"$1\" | grep -c 'find_largest.*avx512f$'" ${CMAKE_NM} $<TARGET_FILE:gabbro>)
endif()
