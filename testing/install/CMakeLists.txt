# Programs that see Gabbro as a user's project does: installed, or fetched from GABBRO_URL at GABBRO_COMMIT.
cmake_minimum_required(VERSION 4.4)
project(Clients C CXX Fortran)

if(GABBRO_URL)
  include(FetchContent)
  FetchContent_Declare(Gabbro GIT_REPOSITORY ${GABBRO_URL} GIT_TAG ${GABBRO_COMMIT})
  FetchContent_MakeAvailable(Gabbro)
elseif(NOT TARGET Gabbro::gabbro)
  find_package(Gabbro 0.1 REQUIRED OPTIONAL_COMPONENTS mp)
endif()

enable_testing()
set(root ${CMAKE_CURRENT_SOURCE_DIR}/../..)

add_executable(from_c ${root}/examples/shortest.c)
target_link_libraries(from_c PRIVATE Gabbro::gabbro)
add_test(NAME clients.c COMMAND from_c)
set_tests_properties(clients.c PROPERTIES PASS_REGULAR_EXPRESSION "x = .1, 2.")

add_executable(from_fortran ${root}/examples/fortran_solve.f90)
target_link_libraries(from_fortran PRIVATE Gabbro::gabbro)
add_test(NAME clients.fortran COMMAND from_fortran)
set_tests_properties(clients.fortran PROPERTIES PASS_REGULAR_EXPRESSION "device memory: x = 1.000 2.000 3.000")

add_executable(from_lapack ../lapack/time_dgesv.c)
target_link_libraries(from_lapack PRIVATE Gabbro::lapack m)
add_test(NAME clients.lapack COMMAND from_lapack 600 0)
set_tests_properties(clients.lapack PROPERTIES ENVIRONMENT "GABBRO_BACKEND=host;GABBRO_LOG=1"
  PASS_REGULAR_EXPRESSION "path=served info=0.*error [0-9.]+e-1[5-7]")

if(TARGET Gabbro::mp)
  add_executable(from_mpi ${root}/examples/distributed_solve.c)
  target_link_libraries(from_mpi PRIVATE Gabbro::mp)
  add_test(NAME clients.mpi COMMAND ${root}/tools/on_ranks.sh 2 $<TARGET_FILE:from_mpi>)
  set_tests_properties(clients.mpi PROPERTIES PASS_REGULAR_EXPRESSION "x = .1, ..., 1.")
endif()

find_package(GTest REQUIRED)
add_executable(from_cpp ../unit/clients_test.cpp ../unit/integer_width_test.cpp)
target_compile_features(from_cpp PRIVATE cxx_std_23)
target_link_libraries(from_cpp PRIVATE Gabbro::gabbro GTest::gtest_main)
add_test(NAME clients.cpp COMMAND from_cpp --gtest_brief=1)
