#include "magmablas/entry_map.hpp"

#include "magma_config.h"
#include "runtime/host_queue.hpp"

namespace gabbro {

void map_entries(Queue& queue, const EntryMap& map) {
  if (map.matrices.target.rows == 0 || map.matrices.cols == 0) return;
#ifdef MAGMA_HAVE_CUDA
  if (backend().kind() == BackendKind::kCuda) return cuda::map_entries(queue, map);
#endif
  host_queue(queue, {map.matrices.source.data, map.matrices.target.data}).enqueue([map] {
    for (Index col = 0; col < map.matrices.cols; ++col) {
      for (Index row = 0; row < map.matrices.target.rows; ++row)
        map.leave(row, col, map.put(row, col, map.take(row, col)));
    }
  });
}

}  // namespace gabbro
