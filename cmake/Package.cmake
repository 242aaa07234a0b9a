# The `package` target: an archive of the installation, such as gabbro-0.1.0-cuda13-x86_64.tar.gz.

set(variant host)
if(GABBRO_CUDA)
  set(variant cuda${CUDAToolkit_VERSION_MAJOR})
endif()
if(GABBRO_ILP64)
  string(APPEND variant -ilp64)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_PACKAGE_FILE_NAME gabbro-${PROJECT_VERSION}-${variant}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
include(CPack)
