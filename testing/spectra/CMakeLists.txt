# The unit tests link this against the library's objects, and the programs against the shared library.
add_library(gabbro_spectra_calls OBJECT call.cpp errors.cpp)
target_link_libraries(gabbro_spectra_calls PUBLIC gabbro_testing gabbro_headers)
target_compile_options(gabbro_spectra_calls PRIVATE -O1)

add_executable(gabbro_spectra_benchmark main.cpp workload.cpp)
target_link_libraries(gabbro_spectra_benchmark PRIVATE gabbro_spectra_calls gabbro_tester_input)
target_compile_options(gabbro_spectra_benchmark PRIVATE -O1)
if(GABBRO_CUDA)
  target_sources(gabbro_spectra_benchmark PRIVATE cuda/peers.cpp)
  target_link_libraries(gabbro_spectra_benchmark PRIVATE CUDA::cusolver)
endif()
gabbro_compile_in_batches(gabbro_spectra_calls gabbro_spectra_benchmark)

set(programs ${PROJECT_BINARY_DIR}/testing)
set_target_properties(gabbro_spectra_benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${programs})
foreach(routine ssyev dsyev cheev zheev ssygv dsygv chegv zhegv sgesvd dgesvd cgesvd zgesvd)
  file(CREATE_LINK gabbro_spectra_benchmark ${programs}/testing_${routine}_batched SYMBOLIC)
endforeach()

set(sizes -n 0:2:1 -n 19 --batch 5 --nowarmup --version 1,2)
gabbro_program_test(testers.zheev_batched 0 " VU +19 +19 [^\n]* ok " ${programs}/testing_zheev_batched ${sizes} -JV --uplo L,U)
gabbro_program_test(testers.ssygv_batched 0 " VL3 +19 +19 [^\n]* ok " ${programs}/testing_ssygv_batched ${sizes} -JV --itype 3)
gabbro_program_test(testers.cgesvd_batched 0 " OA +7 +30 [^\n]* ok " ${programs}/testing_cgesvd_batched ${sizes} -n 7,30 --jobu o --jobv a)
gabbro_program_test(testers.spectra_file_as_csv 0 "^routine,options,[^\n]*\ndsyev_batched,NL,[^\n]*,5,5,300,.*,ok"
  ${programs}/testing_dsyev_batched --csv --matrix ${samples}/springs.mtx)
gabbro_program_test(testers.spectra_counts_failures 2 "failed" ${programs}/testing_dgesvd_batched -n 9 --niter 2 --tol 0)
gabbro_program_test(testers.spectra_too_large 1 "n = 200 is more than the limit" ${programs}/testing_dsyev_batched -n 200 --batch 1)
gabbro_program_test(benchmark.spectra 0 "ssyev_batched VL +3 +3 +700 .* ok .*zgesvd_batched SS .* ok "
  $<TARGET_FILE:gabbro_spectra_benchmark> -p s,z -n 3 --batch 700)
