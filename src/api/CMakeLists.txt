target_sources(gabbro_objects PRIVATE
  block_cyclic.cpp
  cholesky.cpp
  converters.cpp
  devices.cpp
  door.cpp
  errors.cpp
  extensions.cpp
  lu.cpp
  memory.cpp
  pointer_arrays.cpp
  printing.cpp
  queues.cpp
  scalars.cpp
  solver_call.cpp
  startup.cpp
  transfers.cpp)
