// The same product as in product.cl, with the same parameters, but with no local memory and no barrier. Each work-item
// computes a tile of ITEM_ROWS x ITEM_COLUMNS by itself, straight from global memory. That suits a CPU, whose caches do
// the job of local memory. On a GPU it suits a product with so few terms that there is nothing to share.
//
// The grid has one axis. It counts the tiles along each row of tiles, then those rows, and then the slices.
#if ITEM_ROWS == 1
typedef wrapping Column;
#define LOAD_COLUMN(from) (*(from))
#define STORE_COLUMN(column, to) (*(to) = (column))
#else
#define PASTE(first, second) first##second
#define WITH_SIZE(name, size) PASTE(name, size)
typedef WITH_SIZE(wrapping, ITEM_ROWS) Column;
#define LOAD_COLUMN(from) WITH_SIZE(vload, ITEM_ROWS)(0, from)
#define STORE_COLUMN(column, to) WITH_SIZE(vstore, ITEM_ROWS)(column, 0, to)
#endif

// A tile at the edge of c reads its last row and column again in place of those that are missing.
INLINE Column gather_column(global const wrapping* first, long stride, int height) {
  wrapping values[ITEM_ROWS];
#pragma unroll
  for (int row = 0; row < ITEM_ROWS; ++row) values[row] = first[min(row, height - 1) * stride];
  return LOAD_COLUMN(values);
}

INLINE void add_terms(Column a_values, global const wrapping* b, long b_stride, int width, Column* sums) {
#pragma unroll
  for (int column = 0; column < ITEM_COLUMNS; ++column) sums[column] += a_values * b[min(column, width - 1) * b_stride];
}

INLINE void update_column(global wrapping* c, long stride, int height, Column sums, wrapping alpha, wrapping beta) {
  const bool is_contiguous = stride == 1 && height == ITEM_ROWS;
  Column old_c = 0;
  if (beta != 0) old_c = is_contiguous ? LOAD_COLUMN(c) : gather_column(c, stride, height);
  const Column new_c = alpha * sums + beta * old_c;
  if (is_contiguous) {
    STORE_COLUMN(new_c, c);
  } else {
    wrapping values[ITEM_ROWS];
    STORE_COLUMN(new_c, values);
    for (int row = 0; row < height; ++row) c[row * stride] = values[row];
  }
}

KERNEL(ITEMS)(ulong rows, ulong columns, ulong depth, ulong slice_depth, MATRIX(number, c), long slice_stride,
              MATRIX(const number, a), MATRIX(const number, bt), number alpha, number beta) {
  const uint tile_rows = (rows + ITEM_ROWS - 1) / ITEM_ROWS, tile_columns = (columns + ITEM_COLUMNS - 1) / ITEM_COLUMNS;
  const uint item = get_group_id(0) * ITEMS + get_local_id(0), slice = item / tile_columns / tile_rows;
  const ulong top = (ulong)(item / tile_columns % tile_rows) * ITEM_ROWS;
  const ulong left = (ulong)(item % tile_columns) * ITEM_COLUMNS, start = slice * slice_depth;
  if (start >= depth) return;
  const int height = min(rows - top, (ulong)ITEM_ROWS), width = min(columns - left, (ulong)ITEM_COLUMNS);
  global const wrapping* a_next = (global const wrapping*)&AT(a, top, start);
  global const wrapping* b_next = (global const wrapping*)&AT(bt, left, start);

  // For accuracy, a sum moves to its total after every CHAIN_LENGTH terms.
  Column sums[ITEM_COLUMNS], totals[ITEM_COLUMNS];
#pragma unroll
  for (int column = 0; column < ITEM_COLUMNS; ++column) totals[column] = 0;
  for (long depth_left = min(depth - start, slice_depth); depth_left > 0; depth_left -= CHAIN_LENGTH) {
    const int length = min(depth_left, (long)CHAIN_LENGTH);
#pragma unroll
    for (int column = 0; column < ITEM_COLUMNS; ++column) sums[column] = 0;
    if (ITEM_ROWS > 1 && a_row_stride == 1 && height == ITEM_ROWS) {
      for (int k = 0; k < length; ++k)
        add_terms(LOAD_COLUMN(a_next + k * a_column_stride), b_next + k * bt_column_stride, bt_row_stride, width, sums);
    } else {
      for (int k = 0; k < length; ++k) {
        const Column a_values = gather_column(a_next + k * a_column_stride, a_row_stride, height);
        add_terms(a_values, b_next + k * bt_column_stride, bt_row_stride, width, sums);
      }
    }
#pragma unroll
    for (int column = 0; column < ITEM_COLUMNS; ++column) totals[column] += sums[column];
    a_next += CHAIN_LENGTH * a_column_stride;
    b_next += CHAIN_LENGTH * bt_column_stride;
  }

  global wrapping* corner = (global wrapping*)&AT(c, top, left) + slice * slice_stride;
#pragma unroll
  for (int column = 0; column < ITEM_COLUMNS; ++column) {
    if (column < width)
      update_column(corner + column * c_column_stride, c_row_stride, height, totals[column], alpha, beta);
  }
}
