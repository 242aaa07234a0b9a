# Host matrices, their generators and Matrix Market files, shared with the unit tests and the examples.
add_library(gabbro_testing STATIC matrices/generate.cpp matrices/matrix_market.cpp matrices/parallel.cpp)
target_include_directories(gabbro_testing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gabbro_testing PUBLIC gabbro_blas)

# What the testers and the benchmark share: the calls, the peer, the checks, timing and CSV.
add_library(gabbro_harness STATIC
  harness/algebra.cpp harness/arguments.cpp harness/checks.cpp harness/device.cpp harness/gabbro_runner.cpp
  harness/lapack_runner.cpp harness/measure.cpp harness/problem.cpp harness/report.cpp)
target_link_libraries(gabbro_harness PUBLIC gabbro_testing Gabbro::gabbro)
if(GABBRO_CUDA)
  target_sources(gabbro_harness PRIVATE harness/cuda/gemm.cpp harness/cuda/launch.cu harness/cuda/peer.cpp)
  target_link_libraries(gabbro_harness PRIVATE CUDA::cublas CUDA::cusolver)
else()
  target_sources(gabbro_harness PRIVATE harness/without_cuda.cpp)
endif()

add_executable(gabbro_benchmark benchmark/ceilings.cpp benchmark/main.cpp benchmark/options.cpp)
target_link_libraries(gabbro_benchmark PRIVATE gabbro_harness)
