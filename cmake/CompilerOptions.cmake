# Language standards, warnings and sanitizers for every target in the project.

set(CMAKE_C_STANDARD 23)
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CUDA_STANDARD 20)  # the newest that nvcc 13.0 has
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CUDA_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)  # there are none, and looking preprocesses each file twice
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)  # a build folder still works after it is copied to another machine

# nvcc's generated host code is not pedantic C++.
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-Wall,-Wextra>")
set(CMAKE_COMPILE_WARNING_AS_ERROR ${GABBRO_WERROR})

if(GABBRO_SANITIZE)
  if(GABBRO_CUDA)
    message(FATAL_ERROR "GABBRO_SANITIZE needs -DGABBRO_CUDA=OFF; tools/gpu_check.sh checks the kernels")
  endif()
  add_compile_options(-fsanitize=${GABBRO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # These checks of every pointer are a quarter of the code. A null one faults anyway, as a misaligned one does on a GPU.
  add_compile_options(-fno-sanitize=null,alignment,vptr)
  add_link_options(-fsanitize=${GABBRO_SANITIZE})
endif()

# The interface is C, so a library carries its own C++ runtime. A program can then be linked by an older GCC, as nvcc's
# and gfortran's often are, or bring an older libstdc++. Only the unwinder is shared; the sanitizers need all of it.
function(gabbro_embed_runtime target)
  if(NOT GABBRO_SANITIZE)
    target_link_options(${target} PRIVATE -static-libstdc++ $<$<CONFIG:Release>:LINKER:--strip-debug>)
    target_link_libraries(${target} PRIVATE gcc)
  endif()
endfunction()

# The standard headers cost each file a second or more, so these targets compile their files in batches.
# clang's analyzer looks into the included files only under this prefix.
function(gabbro_compile_in_batches)
  set_target_properties(${ARGN} PROPERTIES
    UNITY_BUILD ON
    UNITY_BUILD_BATCH_SIZE 20
    UNITY_BUILD_FILENAME_PREFIX UnifiedSource
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef GABBRO_INSTANTIATE")
endfunction()
