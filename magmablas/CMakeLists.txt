file(GLOB host_sources CONFIGURE_DEPENDS *.cpp host/*.cpp)
target_sources(gabbro_objects PRIVATE ${host_sources})

if(GABBRO_CUDA)
  file(GLOB cuda_sources CONFIGURE_DEPENDS cuda/*.cpp cuda/*.cu)
  target_sources(gabbro_objects PRIVATE ${cuda_sources})
endif()
