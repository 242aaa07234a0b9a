file(GLOB host_sources CONFIGURE_DEPENDS *.cpp host/*.cpp)
target_sources(gabbro_objects PRIVATE ${host_sources})

if(GABBRO_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  target_sources(gabbro_objects PRIVATE ${cuda_sources})
  if(NOT GABBRO_BATCH_KERNELS)
    list(FILTER cuda_sources INCLUDE REGEX "[.]cu$")
    set_source_files_properties(${cuda_sources} TARGET_DIRECTORY gabbro_objects PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  endif()
endif()

# Hopper's fastest FP16 products need a target of their own, which the driver prefers to plain sm_90.
if(GABBRO_CUDA AND CMAKE_CUDA_ARCHITECTURES MATCHES "(^|;)(90(-real)?|native|all|all-major)(;|$)")
  set_source_files_properties(cuda/half_product.cu TARGET_DIRECTORY gabbro_objects
    PROPERTIES COMPILE_OPTIONS -gencode=arch=compute_90a,code=sm_90a)
endif()
