# Host matrices, their generators and Matrix Market files, shared with the unit tests and the examples.
add_library(gabbro_testing STATIC matrices/generate.cpp matrices/matrix_market.cpp matrices/parallel.cpp)
target_include_directories(gabbro_testing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gabbro_testing PUBLIC gabbro_blas)

# What the testers and the benchmark share: the calls, the peer, the checks, timing and CSV.
add_library(gabbro_harness STATIC
  harness/algebra.cpp harness/arguments.cpp harness/checks.cpp harness/device.cpp harness/gabbro_runner.cpp
  harness/lapack_runner.cpp harness/measure.cpp harness/mixed_runner.cpp harness/multi_device_runner.cpp
  harness/problem.cpp harness/qr_runner.cpp harness/qr_trial.cpp harness/report.cpp)
target_link_libraries(gabbro_harness PUBLIC gabbro_testing Gabbro::gabbro)
if(GABBRO_CUDA)
  target_sources(gabbro_harness PRIVATE harness/cuda/gemm.cpp harness/cuda/launch.cu harness/cuda/peer.cpp)
  target_link_libraries(gabbro_harness PRIVATE CUDA::cublas CUDA::cusolver)
else()
  target_sources(gabbro_harness PRIVATE harness/without_cuda.cpp)
endif()

add_executable(gabbro_benchmark benchmark/ceilings.cpp benchmark/main.cpp benchmark/options.cpp benchmark/table.cpp)
target_link_libraries(gabbro_benchmark PRIVATE gabbro_harness)

# One program, with a link for each tester's name.
add_library(gabbro_tester_input STATIC testers/input.cpp testers/options.cpp testers/tester.cpp)
target_link_libraries(gabbro_tester_input PUBLIC gabbro_harness)
add_executable(gabbro_tester testers/main.cpp testers/table.cpp testers/working_copy.cpp)
target_link_libraries(gabbro_tester PRIVATE gabbro_tester_input)
gabbro_compile_in_batches(gabbro_testing gabbro_harness gabbro_benchmark gabbro_tester_input gabbro_tester)
foreach(precision s d c z)
  foreach(routine getrf gesv potrf posv)
    foreach(form "" _gpu _m _mgpu)
      file(CREATE_LINK gabbro_tester ${CMAKE_CURRENT_BINARY_DIR}/testing_${precision}${routine}${form} SYMBOLIC)
    endforeach()
  endforeach()
  string(REGEX REPLACE "[sd]" "or" un ${precision})
  string(REGEX REPLACE "[cz]" "un" un ${un})
  foreach(routine gesv_rbt geqrf geqrf_gpu geqrf_m geqrf_mgpu gelqf gelqf_gpu gels gels_gpu
      ${un}mqr ${un}mqr_gpu ${un}gqr ${un}gqr_gpu ${un}mlq ${un}glq)
    file(CREATE_LINK gabbro_tester ${CMAKE_CURRENT_BINARY_DIR}/testing_${precision}${routine} SYMBOLIC)
  endforeach()
endforeach()
foreach(routine dsgesv zcgesv dxgesv dsposv zcposv hgetrf shpotrf)
  file(CREATE_LINK gabbro_tester ${CMAKE_CURRENT_BINARY_DIR}/testing_${routine}_gpu SYMBOLIC)
endforeach()

# Testers and benchmark trust the checks, so the checks are shown wrong answers.
find_package(GTest)
if(GTest_FOUND)
  add_executable(gabbro_harness_test harness/checks_test.cpp)
  target_link_libraries(gabbro_harness_test PRIVATE gabbro_harness GTest::gtest_main)
  add_test(NAME harness.checks COMMAND gabbro_harness_test)
endif()

include(program_tests.cmake)
add_subdirectory(batched)
add_subdirectory(inverse)
add_subdirectory(spectra)
