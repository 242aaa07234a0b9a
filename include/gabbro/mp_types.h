/// The types of gabbro/mp.h that need no MPI. Valid C and C++.
#ifndef GABBRO_MP_TYPES_H
#define GABBRO_MP_TYPES_H

#include <stdint.h>

/// Ranks in rows and columns, each with one device.
typedef struct gabbro_mp_grid* gabbro_mp_grid_t;

/// ScaLAPACK's layout: blocks are dealt in turn to the grid's rows and to its columns.
typedef struct {
  int64_t rows, cols;
  int64_t row_block, col_block;
  /// The row and the column of the grid that have the first block, counted from 0.
  int first_row, first_col;
  /// Of this rank's column-major array. It alone may differ between ranks.
  int64_t ld;
} gabbro_mp_descriptor_t;

/// What a call takes from the library's pools on this rank.
typedef struct {
  int64_t device_bytes, pinned_bytes;
} gabbro_mp_workspace_t;

#endif
