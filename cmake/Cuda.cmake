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

# CMake learns in 3.25.2 that nvcc has C++20; Debian 12 and Ubuntu 22.04 ship older ones.
if(CMAKE_VERSION VERSION_LESS 3.25.2)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()

set(MAGMA_HAVE_CUDA ON)
string(REGEX MATCHALL "[0-9]+" architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(NOT architectures)
  set(architectures 80)  # "native" or "all": the least that Gabbro runs on
endif()
list(SORT architectures COMPARE NATURAL)
list(TRANSFORM architectures APPEND 0)
list(GET architectures 0 MAGMA_CUDA_ARCH_MIN)
list(JOIN architectures " " MAGMA_CUDA_ARCH)
