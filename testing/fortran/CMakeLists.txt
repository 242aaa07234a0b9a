add_executable(fortran_solve ${PROJECT_SOURCE_DIR}/examples/fortran_solve.f90)
set_target_properties(fortran_solve PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_executable(fortran_interface_test interface_test.f90)
target_link_libraries(fortran_solve PRIVATE Gabbro::gabbro)
target_link_libraries(fortran_interface_test PRIVATE Gabbro::gabbro)

set(solution "x = 1.000 2.000 3.000")
gabbro_program_test(examples.fortran_solve 0 "host memory: ${solution}.device memory: ${solution}"
  $<TARGET_FILE:fortran_solve>)
gabbro_program_test(fortran.interface 0 "passed" $<TARGET_FILE:fortran_interface_test>)
