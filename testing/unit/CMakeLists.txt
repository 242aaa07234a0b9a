file(GLOB sources CONFIGURE_DEPENDS *.cpp *.c)
add_executable(gabbro_tests ${sources})
gabbro_compile_in_batches(gabbro_tests)
target_link_libraries(gabbro_tests PRIVATE gabbro_internal gabbro_batched_calls gabbro_device_kinds gabbro_spectra_calls gabbro_testing GTest::gtest_main)
target_compile_definitions(gabbro_tests PRIVATE GABBRO_SAMPLE_MATRICES="${PROJECT_SOURCE_DIR}/examples/matrices")
# These have a Call or a Routine of their own.
set_source_files_properties(batched_contract_test.cpp device_solvers_test.cpp inverse_test.cpp small_qr_test.cpp spectra_test.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# allocation_watch.cpp stands between the library and these.
target_link_options(gabbro_tests PRIVATE LINKER:--wrap=posix_memalign,--wrap=free,--wrap=_Znwm
  LINKER:--wrap=cudaMalloc,--wrap=cudaFree,--wrap=cudaHostAlloc,--wrap=cudaFreeHost)
# The time goes into the library and BLAS, and the tests compile much faster with little optimisation.
target_compile_options(gabbro_tests PRIVATE $<$<AND:$<COMPILE_LANGUAGE:CXX>,$<NOT:$<CONFIG:Debug>>>:-O1>)

# A process for each group, not for each test: starting CUDA takes longer than most tests do.
set(GABBRO_SKIPPED_TESTS "" CACHE STRING "GoogleTest patterns, joined by colons, of the tests that CTest leaves out")
function(gabbro_add_test name filter)
  if(GABBRO_SKIPPED_TESTS AND filter MATCHES "-")
    string(APPEND filter ":${GABBRO_SKIPPED_TESTS}")
  elseif(GABBRO_SKIPPED_TESTS)
    string(APPEND filter "-${GABBRO_SKIPPED_TESTS}")
  endif()
  add_test(NAME ${name} COMMAND gabbro_tests --gtest_brief=1 --gtest_filter=${filter})
endfunction()
gabbro_add_test(kernels "Kernel*")
gabbro_add_test(lu "Lu*")
gabbro_add_test(cholesky "Cholesky*")
gabbro_add_test(devices "Owners*")
gabbro_add_test(qr "Qr*")
gabbro_add_test(large "Large*")
gabbro_add_test(refinement "Refine*")
gabbro_add_test(batched "Batched*")
gabbro_add_test(inverses "Inverse*")
gabbro_add_test(alone "Alone*")
set_tests_properties(alone PROPERTIES RUN_SERIAL ${GABBRO_CUDA})
gabbro_add_test(rest "-Alone*:Inverse*:Batched*:Owners*:Qr*:Refine*:Kernel*:Lu*:Cholesky*:Large*")
