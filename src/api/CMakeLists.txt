target_sources(gabbro_objects PRIVATE cholesky.cpp door.cpp extensions.cpp lu.cpp solver_call.cpp)
