# Installs the library and its headers, and the files that find_package(Gabbro) and pkg-config read.

include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Gabbro)

# cuBLAS and OpenBLAS are often off the loader's path.
set_target_properties(gabbro PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

install(TARGETS gabbro gabbro_headers EXPORT GabbroTargets)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ TYPE INCLUDE FILES_MATCHING PATTERN *.h)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

configure_file(${CMAKE_CURRENT_LIST_DIR}/GabbroConfig.cmake.in GabbroConfig.cmake @ONLY)
write_basic_package_version_file(GabbroConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(EXPORT GabbroTargets NAMESPACE Gabbro:: DESTINATION ${package_dir})
install(FILES ${PROJECT_BINARY_DIR}/GabbroConfig.cmake ${PROJECT_BINARY_DIR}/GabbroConfigVersion.cmake
  DESTINATION ${package_dir})

# The paths in gabbro.pc are relative to the file, since `cmake --install --prefix` picks the prefix later.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
if(GABBRO_CUDA)
  list(TRANSFORM CUDAToolkit_INCLUDE_DIRS PREPEND " -I" OUTPUT_VARIABLE pc_cuda_flags)
  list(JOIN pc_cuda_flags "" pc_cuda_flags)
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/gabbro.pc.in gabbro.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gabbro.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

include(${CMAKE_CURRENT_LIST_DIR}/MagmaFolder.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/Package.cmake)
endif()
