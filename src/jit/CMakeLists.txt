# The in-kernel solvers for code generators. It is a library of its own, so that Gabbro needs no NVRTC.
set(folder ${PROJECT_SOURCE_DIR}/include/gabbro/device)
file(GLOB headers CONFIGURE_DEPENDS ${folder}/*.h)
add_custom_command(OUTPUT device_headers.inc DEPENDS EmbedHeaders.cmake ${headers}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${folder} -DOUTPUT=device_headers.inc -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedHeaders.cmake)

add_library(gabbro_jit SHARED description.cpp functions.cpp signature.cpp solver.cpp device_headers.inc)
add_library(Gabbro::gabbro_jit ALIAS gabbro_jit)
gabbro_compile_in_batches(gabbro_jit)
gabbro_embed_runtime(gabbro_jit)
target_include_directories(gabbro_jit PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(gabbro_jit PUBLIC gabbro_headers PRIVATE $<BUILD_INTERFACE:CUDA::nvrtc>)
target_link_options(gabbro_jit PRIVATE LINKER:--version-script=${PROJECT_SOURCE_DIR}/cmake/exports.map)
target_compile_options(gabbro_jit PRIVATE -O1)  # the time goes into NVRTC
set_target_properties(gabbro_jit PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/src
  INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS gabbro_jit EXPORT GabbroTargets)
