# Decides whether the CUDA back end is built (GABBRO_CUDA) and for which GPUs, and sets magma_config.h's values.

# The architectures of this machine's GPUs that both Gabbro and the toolkit support.
function(gabbro_present_architectures result)
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader OUTPUT_VARIABLE present ERROR_QUIET)
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-code OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "sm_[0-9]+" known "${known}")
  set(architectures "")
  foreach(code IN LISTS known)
    string(REGEX MATCH "([0-9]+)([0-9])$" architecture ${code})
    set(capability "${CMAKE_MATCH_1}[.]${CMAKE_MATCH_2}")
    if(architecture GREATER_EQUAL 80 AND present MATCHES "(^|\n)${capability}\n")
      list(APPEND architectures ${architecture})
    endif()
  endforeach()
  set(${result} ${architectures} PARENT_SCOPE)
endfunction()

if(NOT DEFINED GABBRO_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
option(GABBRO_CUDA "Build the CUDA back end (needs a toolkit, 12.4 or later)" ${CUDAToolkit_FOUND})
if(NOT GABBRO_CUDA)
  message(STATUS "Gabbro: host back end only (-DGABBRO_CUDA=ON needs a CUDA toolkit, 12.4 or later)")
  return()
endif()

find_package(CUDAToolkit 12.4 REQUIRED)
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})  # often installed off the PATH
endif()
if(NOT CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  gabbro_present_architectures(gabbro_gpus)
  if(NOT gabbro_gpus)
    set(gabbro_gpus 80-real 90)  # 90 includes PTX, for later GPUs
  endif()
  set(CMAKE_CUDA_ARCHITECTURES ${gabbro_gpus} CACHE STRING "The GPU architectures to compile for")
endif()
enable_language(CUDA)
message(STATUS "Gabbro: CUDA ${CUDAToolkit_VERSION} back end for architectures ${CMAKE_CUDA_ARCHITECTURES}")

# nvcc may use an older GCC than the rest, whose folder would put its libstdc++ first on the link line.
set(CMAKE_CUDA_IMPLICIT_LINK_DIRECTORIES ${CMAKE_CUDA_HOST_IMPLICIT_LINK_DIRECTORIES})

# CUDAToolkit_LIBRARY_DIR is wherever cudart was found, which may hold no other library.
get_target_property(cublas CUDA::cublas IMPORTED_LOCATION)
cmake_path(GET cublas PARENT_PATH gabbro_cublas_dir)

set(MAGMA_HAVE_CUDA ON)
string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(NOT architectures)
  set(architectures 80)  # "native" or "all": the least that Gabbro runs on
endif()
list(SORT architectures COMPARE NATURAL)
list(TRANSFORM architectures APPEND 0)
list(GET architectures 0 MAGMA_CUDA_ARCH_MIN)
list(JOIN architectures " " MAGMA_CUDA_ARCH)
