# Host matrices, their generators and Matrix Market files, shared with the unit tests and the examples.
add_library(gabbro_testing STATIC matrices/generate.cpp matrices/matrix_market.cpp matrices/parallel.cpp)
target_include_directories(gabbro_testing PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(gabbro_testing PUBLIC gabbro_blas)
