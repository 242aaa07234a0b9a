# The time goes into the library and the checks, and the rest compiles much faster with little optimisation.
set_source_files_properties(calls.cpp record.cpp tester.cpp cuda/peers.cpp PROPERTIES COMPILE_OPTIONS -O1)

# The unit tests link this against the library's objects, and the programs against the shared library.
add_library(gabbro_batched_calls OBJECT calls.cpp)
target_link_libraries(gabbro_batched_calls PUBLIC gabbro_testing gabbro_headers)

add_library(gabbro_batched_harness STATIC record.cpp workload.cpp)
target_link_libraries(gabbro_batched_harness PUBLIC gabbro_harness PRIVATE gabbro_batched_calls)
if(GABBRO_CUDA)
  target_sources(gabbro_batched_harness PRIVATE cuda/launch.cu cuda/peers.cpp)
  target_link_libraries(gabbro_batched_harness PRIVATE CUDA::cublas CUDA::cusolver)
endif()

add_executable(gabbro_batched_benchmark benchmark.cpp sweep.cpp targets.cpp)
gabbro_compile_in_batches(gabbro_batched_benchmark)
target_compile_options(gabbro_batched_benchmark PRIVATE -O1)
target_link_libraries(gabbro_batched_benchmark PRIVATE gabbro_batched_harness)
add_executable(gabbro_batched_tester tester.cpp)
target_link_libraries(gabbro_batched_tester PRIVATE gabbro_batched_harness gabbro_tester_input)
set(programs ${PROJECT_BINARY_DIR}/testing)
set_target_properties(gabbro_batched_benchmark gabbro_batched_tester PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})

set(sizes -n 0:2:1 -n 19 --batch 5 --nrhs 3 --nowarmup -l)
set(precisions s d c z)
foreach(routine
    getrf_batched getrf_nopiv_batched getrs_batched getrs_nopiv_batched gesv_batched gesv_nopiv_batched getri_batched
    potrf_batched potrs_batched posv_batched trsm_batched getrf_vbatched getrs_vbatched gesv_vbatched
    potrf_vbatched potrs_vbatched posv_vbatched trsm_vbatched geqrf_batched gels_batched gtsv_batched)
  foreach(p IN LISTS precisions)
    file(CREATE_LINK gabbro_batched_tester ${programs}/testing_${p}${routine} SYMBOLIC)
  endforeach()
  # The precisions take turns.
  list(POP_FRONT precisions p)
  list(APPEND precisions ${p})
  gabbro_program_test(testers.${p}${routine} 0 " ok " ${programs}/testing_${p}${routine} ${sizes}
    --version 1,2 --uplo L,U -C)
endforeach()

gabbro_program_test(testers.batched_shapes 0 " 7 +30 [^\n]* ok .* 30 +7 [^\n]* ok "
  ${programs}/testing_zgetrf_batched -n 7,30 -n 30,7 --batch 3)
gabbro_program_test(testers.batched_qr_shapes 0 " 7 +30 [^\n]* ok .* 30 +7 [^\n]* ok "
  ${programs}/testing_dgels_batched -n 7,30 -n 30,7 --batch 3 --nrhs 2 -l)
gabbro_program_test(testers.batched_file_as_csv 0 "^routine,options,[^\n]*\ndposv_batched,U,,5,5,1,300,.*,ok"
  ${programs}/testing_dposv_batched -U --csv --matrix ${samples}/springs.mtx)
gabbro_program_test(testers.batched_singular 1 "singular +info 2" ${programs}/testing_sgesv_batched -n 3 --matrix ones)
gabbro_program_test(testers.batched_counts_failures 2 "failed" ${programs}/testing_dgetrf_batched -n 9 --niter 2 --tol 0)
gabbro_program_test(benchmark.batched 0 "dposv_vbatched L +skewed.* 74 rows, 0 failures" $<TARGET_FILE:gabbro_batched_benchmark>
  --budget 0 -r getrf,getrs,gesv_nopiv,getri,potrf,potrs,geqrf,gels,gtsv,trsm,gemm,gemv -p s,z -n 3:33:15 --batch 9
  --nrhs 2 --uplo U --trans C --csv batched.csv + -r posv --mix even,skewed -n 40 --batch 70)
gabbro_program_test(benchmark.batched_bad_form 1 "no dgetri_vbatched" $<TARGET_FILE:gabbro_batched_benchmark> -r getri --mix even)

# Testers and benchmark trust the check, so it is shown wrong answers.
if(GTest_FOUND)
  target_sources(gabbro_harness_test PRIVATE workload_test.cpp)
  target_link_libraries(gabbro_harness_test PRIVATE gabbro_batched_harness)
endif()
