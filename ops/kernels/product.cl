// c = alpha a b + beta c, where `bt` is b transposed, and c is not read if beta is 0. This is the product for GPUs.
//
// A work-group computes one tile of c, of TILE_ROWS x TILE_COLUMNS. It goes through the inner dimension TILE_DEPTH at a
// time, with double buffering: it loads the next blocks of a and bt while it multiplies those that are in local memory.
//
// Each work-item keeps ITEM_ROWS x ITEM_COLUMNS sums in registers, for rows and columns that come in runs of
// WIDE_COUNT. A small tile is covered by only some of the work-items. They then form several layers. Each layer covers
// the whole tile, for its own part of each block's depth, and the layers are added up at the end.
//
// Axis 0 of the grid counts tiles, and axis 1 counts the slices of a split-k product. Each slice takes `slice_depth` of
// the inner dimension, which fits an int. It has a c of its own, `slice_stride` elements after the one before.
#define ROW_ITEMS (TILE_ROWS / ITEM_ROWS)
#define COLUMN_ITEMS (TILE_COLUMNS / ITEM_COLUMNS)
#define LAYERS (ITEMS / (ROW_ITEMS * COLUMN_ITEMS))
#define LAYER_DEPTH (TILE_DEPTH / LAYERS)
#define SUMS (ITEM_ROWS * ITEM_COLUMNS)

// The tile goes to c through local memory, so that the stores are coalesced. It goes a strip of columns at a time.
#define STRIP_COLUMNS (COLUMN_ITEMS * WIDE_COUNT)

// A block in local memory is column-major, and padded to avoid bank conflicts. WIDES is its size in `wide` vectors.
#define PITCH(rows) ((rows) + WIDE_COUNT)
#define WIDES(rows, columns) (PITCH(rows) / WIDE_COUNT * (columns))
#define A_WIDES WIDES(TILE_ROWS, TILE_DEPTH)
#define BUFFER_WIDES (A_WIDES + WIDES(TILE_COLUMNS, TILE_DEPTH))
#define STRIP_WIDES WIDES(TILE_ROWS, STRIP_COLUMNS)

// How many elements of a block each work-item moves. B_COUNT is at most A_COUNT.
#define A_COUNT (TILE_ROWS * TILE_DEPTH / ITEMS)
#define B_COUNT (TILE_COLUMNS * TILE_DEPTH / ITEMS)
#define C_COUNT ((TILE_ROWS * STRIP_COLUMNS + ITEMS - 1) / ITEMS)
#define C_BATCH (C_COUNT < 8 ? C_COUNT : 8)

// One work-item's share of moving a block between global and local memory. Consecutive work-items follow the matrix's
// order, so that their accesses are coalesced.
typedef struct {
  long offset, stride;             // in global memory: of its first element, and from one of its elements to the next
  int local_offset, local_stride;  // the same in local memory
  int row, column;                 // of its first element
  uint block_rows, block_columns;
  int is_column_major;
} Share;

INLINE Share share_of(uint rows, uint columns, long row_stride, long column_stride) {
  const uint item = get_local_id(0);
  Share share;
  share.block_rows = rows;
  share.block_columns = columns;
  share.is_column_major = abs(row_stride) <= abs(column_stride);
  share.row = share.is_column_major ? item % rows : item / columns;
  share.column = share.is_column_major ? item / rows : item % columns;
  share.offset = share.row * row_stride + share.column * column_stride;
  share.stride = share.is_column_major ? ITEMS / rows * column_stride : ITEMS / columns * row_stride;
  share.local_offset = share.column * PITCH(rows) + share.row;
  share.local_stride = share.is_column_major ? ITEMS / rows * PITCH(rows) : ITEMS / columns;
  return share;
}

// How many of the share's elements are within the block's first `rows` and `columns`. They are its first ones.
INLINE int count_inside(Share share, int rows, int columns) {
  if (share.row >= rows || share.column >= columns) return 0;
  return 1 + (share.is_column_major ? (columns - 1 - share.column) / (ITEMS / share.block_rows)
                                    : (rows - 1 - share.row) / (ITEMS / share.block_columns));
}

// Loads from global memory into registers. Elements outside the matrix become 0. Here and below a pointer is stepped
// and not indexed, because the compiler would keep each multiple of the stride in registers.
INLINE void fetch_global(Share share, global const number* from, int rows, int depth, wrapping* staged, int count) {
  if (rows == share.block_rows && depth >= TILE_DEPTH) {
#pragma unroll
    for (int i = 0; i < A_COUNT; ++i) {
      if (i < count) staged[i] = *from;
      from += share.stride;
    }
  } else {
    const int inside = count_inside(share, rows, depth);
#pragma unroll
    for (int i = 0; i < A_COUNT; ++i) {
      if (i < count) staged[i] = i < inside ? *from : 0;
      from += share.stride;
    }
  }
}

INLINE void store_local(Share share, const wrapping* staged, int count, local wide* block) {
  local wrapping* to = (local wrapping*)block + share.local_offset;
#pragma unroll
  for (int i = 0; i < A_COUNT; ++i) {
    if (i < count) *to = staged[i];
    to += share.local_stride;
  }
}

// Adds LAYER_DEPTH terms to each sum. `a` and `b` point to the work-item's first numbers in the two blocks.
INLINE void multiply_blocks(local const wide* a, local const wide* b, wrapping* sums) {
#pragma unroll
  for (int k = 0; k < LAYER_DEPTH; ++k) {
    wrapping a_values[ITEM_ROWS], b_values[ITEM_COLUMNS];
#pragma unroll
    for (int run = 0; run < ITEM_ROWS / WIDE_COUNT; ++run)
      UNPACK(a[WIDES(TILE_ROWS, k) + run * ROW_ITEMS], a_values + run * WIDE_COUNT);
#pragma unroll
    for (int run = 0; run < ITEM_COLUMNS / WIDE_COUNT; ++run)
      UNPACK(b[WIDES(TILE_COLUMNS, k) + run * COLUMN_ITEMS], b_values + run * WIDE_COUNT);
#pragma unroll
    for (int i = 0; i < SUMS; ++i) sums[i] += a_values[i % ITEM_ROWS] * b_values[i / ITEM_ROWS];
  }
}

// Stores WIDE_COUNT columns of a work-item's sums. `first` is the place of the first of them in the strip.
INLINE void store_sums(const wrapping* sums, local wide* first) {
#pragma unroll
  for (int i = 0; i < ITEM_ROWS * WIDE_COUNT; i += WIDE_COUNT)
    first[WIDES(TILE_ROWS, i / ITEM_ROWS) + i % ITEM_ROWS / WIDE_COUNT * ROW_ITEMS] = PACK(sums + i);
}

// Adds up the layers' strips, and updates the first `inside` elements of the work-item's share of c.
INLINE void update_c(Share share, local const wide* strips, global number* corner, int inside, wrapping alpha,
                     wrapping beta) {
  local const wrapping* from = (local const wrapping*)strips + share.local_offset;
  global number* to = corner + share.offset;
#pragma unroll 1
  for (; inside > 0; inside -= C_BATCH) {
    wrapping old_c[C_BATCH];
    global const number* next = to;
#pragma unroll
    for (int i = 0; i < C_BATCH; ++i) {
      old_c[i] = beta != 0 && i < inside ? *next : 0;
      next += share.stride;
    }
#pragma unroll
    for (int i = 0; i < C_BATCH; ++i) {
      wrapping sum = *from;
#pragma unroll
      for (int layer = 1; layer < LAYERS; ++layer) sum += from[layer * STRIP_WIDES * WIDE_COUNT];
      if (i < inside) *to = alpha * sum + beta * old_c[i];
      from += share.local_stride;
      to += share.stride;
    }
  }
}

KERNEL(ITEMS)(ulong rows, ulong columns, ulong depth, ulong slice_depth, MATRIX(number, c), long slice_stride,
              MATRIX(const number, a), MATRIX(const number, bt), number alpha, number beta) {
  // It holds the two buffers first, and then a strip for each layer.
  local wide memory[2 * BUFFER_WIDES > LAYERS * STRIP_WIDES ? 2 * BUFFER_WIDES : LAYERS * STRIP_WIDES];
  // Consecutive tiles lie along a row, which is the short way. They share their part of a while it is in the cache.
  const uint tile_columns = (columns + TILE_COLUMNS - 1) / TILE_COLUMNS, tile = get_group_id(0), item = get_local_id(0);
  const ulong top = (ulong)(tile / tile_columns) * TILE_ROWS, left = (ulong)(tile % tile_columns) * TILE_COLUMNS;
  const int height = min(rows - top, (ulong)TILE_ROWS), width = min(columns - left, (ulong)TILE_COLUMNS);
  const ulong start = get_group_id(1) * slice_depth;
  // Four consecutive work-items form a square. They read the same numbers in pairs, which local memory broadcasts.
  const uint layer = item / (ROW_ITEMS * COLUMN_ITEMS), item_row = item / 2 % ROW_ITEMS;
  const uint item_column = (item / (2 * ROW_ITEMS) * 2 + item % 2) % COLUMN_ITEMS;
  const Share a_share = share_of(TILE_ROWS, TILE_DEPTH, a_row_stride, a_column_stride);
  const Share b_share = share_of(TILE_COLUMNS, TILE_DEPTH, bt_row_stride, bt_column_stride);
  global const number* a_next = &AT(a, top, start) + a_share.offset;
  global const number* b_next = &AT(bt, left, start) + b_share.offset;

  // For accuracy, a sum of reals moves to its total after every CHAIN_LENGTH terms. Integers need no totals.
  // They still go by chains, because with a single loop NVIDIA's compiler makes i32 6% slower.
  wrapping sums[SUMS], totals[SUMS], a_staged[A_COUNT], b_staged[B_COUNT];
#pragma unroll
  for (int i = 0; i < SUMS; ++i) sums[i] = totals[i] = 0;
  int depth_left = min(depth - start, slice_depth);
#pragma unroll 1
  do {
    int chain_left = min(depth_left, CHAIN_LENGTH * LAYERS);
    depth_left -= chain_left;
    fetch_global(a_share, a_next, height, chain_left, a_staged, A_COUNT);
    fetch_global(b_share, b_next, width, chain_left, b_staged, B_COUNT);
#pragma unroll 1
    for (int buffer = 0; chain_left > 0; buffer ^= BUFFER_WIDES) {
      local wide *a_block = memory + buffer, *b_block = a_block + A_WIDES;
      store_local(a_share, a_staged, A_COUNT, a_block);
      store_local(b_share, b_staged, B_COUNT, b_block);
      barrier(CLK_LOCAL_MEM_FENCE);  // one is enough, because the next iteration stores into the other buffer
      chain_left -= TILE_DEPTH;
      a_next += TILE_DEPTH * a_column_stride;
      b_next += TILE_DEPTH * bt_column_stride;
      fetch_global(a_share, a_next, height, chain_left, a_staged, A_COUNT);
      fetch_global(b_share, b_next, width, chain_left, b_staged, B_COUNT);
      multiply_blocks(a_block + WIDES(TILE_ROWS, layer * LAYER_DEPTH) + item_row,
                      b_block + WIDES(TILE_COLUMNS, layer * LAYER_DEPTH) + item_column, sums);
    }
#if REAL
#pragma unroll
    for (int i = 0; i < SUMS; ++i) {
      totals[i] += sums[i];
      sums[i] = 0;
    }
#endif
    barrier(CLK_LOCAL_MEM_FENCE);
  } while (depth_left > 0);

  const Share c_share = share_of(TILE_ROWS, STRIP_COLUMNS, c_row_stride, c_column_stride);
#pragma unroll
  for (int strip = 0; strip < TILE_COLUMNS / STRIP_COLUMNS; ++strip) {
    if (strip > 0) barrier(CLK_LOCAL_MEM_FENCE);
    store_sums((REAL ? totals : sums) + strip * ITEM_ROWS * WIDE_COUNT,
               memory + layer * STRIP_WIDES + WIDES(TILE_ROWS, item_column * WIDE_COUNT) + item_row);
    barrier(CLK_LOCAL_MEM_FENCE);
    global number* corner = &AT(c, top, left + strip * STRIP_COLUMNS) + get_group_id(1) * slice_stride;
    const int inside = count_inside(c_share, height, min(width - strip * STRIP_COLUMNS, STRIP_COLUMNS));
    update_c(c_share, memory, corner, inside, alpha, beta);
  }
}
