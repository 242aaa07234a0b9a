foreach(example shortest device_solve out_of_core multi_gpu)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Gabbro::gabbro)
endforeach()

add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE Gabbro::gabbro gabbro_testing)

set(solve $<TARGET_FILE:solve>)
set(samples ${CMAKE_CURRENT_SOURCE_DIR}/matrices)
set(banner "%%MatrixMarket matrix array real general")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/indefinite.mtx "${banner}\n2 2\n1\n2\n2\n1\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/singular.mtx "${banner}\n2 2\n1\n1\n1\n1\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/rounded.mtx "${banner}\n3 3\n.1\n.4\n.7\n.2\n.5\n.8\n.3\n.6\n.9\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/scaled.mtx "${banner}\n2 2\n1\n3e-30\n2\n4e-30\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/ones.mtx "${banner}\n3 1\n1\n1\n1\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/counts.mtx "${banner}\n3 1\n1\n2\n3\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/wide.mtx "${banner}\n2 3\n1\n2\n3\n4\n5\n7\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/low_rank.mtx "${banner}\n3 2\n.1\n.2\n.3\n.2\n.4\n.6\n")
file(WRITE ${CMAKE_CURRENT_BINARY_DIR}/truncated.mtx "${banner}\n2 2\n1\n1\n")

gabbro_program_test(examples.shortest 0 "x = .1, 2." $<TARGET_FILE:shortest>)
gabbro_program_test(examples.device_solve 0 "x = .1, 2, 3." $<TARGET_FILE:device_solve>)
gabbro_program_test(examples.out_of_core 0 "path=out-of-core.*100% factored.x = .1, ..., 1."
  env GABBRO_MEMORY_LIMIT=2M GABBRO_LOG=1 $<TARGET_FILE:out_of_core>)
gabbro_program_test(examples.multi_gpu 0 "x = .1, ..., 1. on 3 devices"
  env GABBRO_DEVICES=3 MAGMA_NUM_GPUS=3 $<TARGET_FILE:multi_gpu>)
gabbro_program_test(examples.solve_cholesky 0 "Cholesky.*1\n2\n3\n4\n5\n" sh -c
  "\"$0\" \"$1\" \"$2\" -o x.mtx && tail -n 5 x.mtx | xargs printf '%g\\n'" ${solve} ${samples}/springs.mtx ${samples}/loads.mtx)
gabbro_program_test(examples.solve_complex 0 "complex.*LU" ${solve} ${samples}/circuit.mtx)
gabbro_program_test(examples.solve_indefinite 0 "LU" ${solve} indefinite.mtx)
gabbro_program_test(examples.solve_singular 1 "singular" ${solve} singular.mtx)
gabbro_program_test(examples.solve_singular_but_for_rounding 1 "singular" ${solve} rounded.mtx)
gabbro_program_test(examples.solve_badly_scaled 0 "LU" ${solve} scaled.mtx)
gabbro_program_test(examples.solve_keeps_output 0 "singular.*precious" sh -c
  "echo precious > kept.mtx && ! \"$0\" singular.mtx -o kept.mtx && cat kept.mtx" ${solve})
gabbro_program_test(examples.solve_tall 0 "least squares.*residual +3.33e-01.*\n2\n" sh -c
  "\"$0\" ones.mtx counts.mtx -o mean.mtx && tail -n 1 mean.mtx | xargs printf '%g\\n'" ${solve})
gabbro_program_test(examples.solve_wide 0 "least norm by LQ" ${solve} wide.mtx)
gabbro_program_test(examples.solve_low_rank 1 "(singular|lacks full rank)" ${solve} low_rank.mtx)
gabbro_program_test(examples.solve_mismatch 1 "as many rows" ${solve} ${samples}/circuit.mtx ${samples}/loads.mtx)
gabbro_program_test(examples.solve_truncated 1 "truncated.mtx:4: the file ends" ${solve} truncated.mtx)
gabbro_program_test(examples.solve_usage 2 "Usage" ${solve})

if(GABBRO_MPI)
  add_executable(distributed_solve distributed_solve.c)
  target_link_libraries(distributed_solve PRIVATE Gabbro::mp)
  gabbro_program_test(examples.distributed_solve 0 "x = .1, ..., 1. on 2 x 2 ranks"
    ${PROJECT_SOURCE_DIR}/tools/on_ranks.sh 4 $<TARGET_FILE:distributed_solve>)
endif()

if(GABBRO_CUDA)
  add_executable(newton_step newton_step.cu)
  set_target_properties(newton_step PROPERTIES CUDA_STANDARD 17)
  target_link_libraries(newton_step PRIVATE gabbro_headers CUDA::cublas)
  add_test(NAME examples.newton_step COMMAND newton_step)
  set_tests_properties(examples.newton_step PROPERTIES SKIP_RETURN_CODE 2)
endif()

if(TARGET gabbro_jit AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)  # for its way of loading kernels
  add_executable(jit_fit jit_fit.c)
  target_link_libraries(jit_fit PRIVATE Gabbro::gabbro_jit CUDA::cudart CUDA::nvrtc CUDA::nvJitLink)
  gabbro_program_test(examples.jit_fit 0 "Linked least_squares" $<TARGET_FILE:jit_fit>)
endif()
