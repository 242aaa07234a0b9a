# Installs Gabbro a second time under MAGMA's file names, for builds that look under a MAGMA_DIR. The folder is off
# the default search path, since some programs load any libmagma that they find.

set(magma_dir ${CMAKE_INSTALL_LIBDIR}/gabbro/magma)
set(staged ${PROJECT_BINARY_DIR}/magma)

# Copies, since a link to /usr/include would upset the order of the compiler's own headers.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ ${PROJECT_BINARY_DIR}/include/ DESTINATION ${magma_dir}/include
  FILES_MATCHING PATTERN *.h PATTERN *.f90 PATTERN *.mod)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/magmasparse.h DESTINATION ${magma_dir}/include)

# A program that is linked here asks for the soname, and one that was linked with MAGMA for the other two.
get_target_property(soversion gabbro SOVERSION)
file(MAKE_DIRECTORY ${staged})
foreach(name libgabbro.so.${soversion} libmagma.so libmagma_sparse.so)
  file(CREATE_LINK ../../../libgabbro.so.${soversion} ${staged}/${name} SYMBOLIC)
  install(FILES ${staged}/${name} DESTINATION ${magma_dir}/lib)
endforeach()

# MAGMA's file also gives its clients BLAS and CUDA. SUNDIALS expands no variable in those words.
cmake_path(GET GABBRO_OPENBLAS_LIBRARY PARENT_PATH blas_dir)
cmake_path(GET GABBRO_OPENBLAS_LIBRARY STEM blas_name)
string(REGEX REPLACE "^lib" "" blas_name ${blas_name})
set(pc_other_libraries "-L${blas_dir} -l${blas_name} -lm")
if(GABBRO_CUDA)
  string(APPEND pc_other_libraries " -L${gabbro_cublas_dir} -lcublas -lcusparse -lcudart")
endif()
configure_file(${CMAKE_CURRENT_LIST_DIR}/magma.pc.in ${staged}/magma.pc @ONLY)
install(FILES ${staged}/magma.pc DESTINATION ${magma_dir}/lib/pkgconfig)
