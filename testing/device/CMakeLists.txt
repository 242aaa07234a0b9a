# The teams that the unit tests drive. They see only the public headers, and are C++17 as those promise.
add_library(gabbro_device_kinds OBJECT cpu_kinds.cpp cpu_qr_kinds.cpp cpu_spectral_kinds.cpp)
gabbro_compile_in_batches(gabbro_device_kinds)
set_target_properties(gabbro_device_kinds PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17)
target_include_directories(gabbro_device_kinds PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
target_compile_options(gabbro_device_kinds PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O1>)

file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/too_large.cpp
  "#include <gabbro/device/solvers.h>\nint bytes = gabbro::device::Plan<double, 200>::kSharedBytes;\n")
gabbro_program_test(device.too_large 1 "does not fit in a block.*s shared memory"
  ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include too_large.cpp)

if(GABBRO_CUDA)
  target_sources(gabbro_device_kinds PRIVATE gpu_kinds.cu gpu_qr_kinds.cu gpu_spectral_kinds.cu)
endif()
if(TARGET CUDA::nvrtc AND GABBRO_CUDA)
  add_executable(gabbro_nvrtc_test nvrtc_test.cpp)
  target_compile_definitions(gabbro_nvrtc_test PRIVATE GABBRO_DEVICE_HEADERS="${PROJECT_SOURCE_DIR}/include/gabbro/device")
  target_link_libraries(gabbro_nvrtc_test PRIVATE CUDA::nvrtc GTest::gtest_main)
  add_test(NAME device.nvrtc COMMAND gabbro_nvrtc_test)
endif()
