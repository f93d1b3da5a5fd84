// LU with row pivoting of a panel of at most PANEL_COLUMNS contiguous columns, by one work-group. The panel's corner is
// at (first, first) in the whole matrix. Each pivot is written as its row in that matrix, counting from 1.
//
// It is left-looking: a column is updated only when it is next to be factored. That writes half as much as updating all
// later columns at each step.

// The search for a pivot has two rounds, and this many work-items take part in the first.
#define FINALISTS (LARGE_GROUP_SIZE < 32 ? LARGE_GROUP_SIZE : 32)

typedef struct { number magnitude; uint row; } Candidate;

INLINE Candidate better_pivot(Candidate a, Candidate b) {
  const bool take_b = b.magnitude > a.magnitude || (b.magnitude == a.magnitude && b.row < a.row);
  const Candidate best = {take_b ? b.magnitude : a.magnitude, take_b ? b.row : a.row};
  return best;
}

KERNEL(LARGE_GROUP_SIZE)(uint rows, uint columns, MATRIX(number, a), MATRIX(int, pivots), uint first) {
  local Candidate candidates[LARGE_GROUP_SIZE], finalists[FINALISTS];
  local number upper[PANEL_COLUMNS][PANEL_COLUMNS], chosen[PANEL_COLUMNS];
  const uint item = get_local_id(0);
  global number* const panel = a + a_offset;
  for (uint column = 0; column <= columns; ++column) {
    const number pivot = column > 0 ? upper[column - 1][column - 1] : 0;
    // Divide the previous column by its pivot, update this column, and find this work-item's best pivot in it. The
    // last iteration only divides.
    Candidate best = {-1, column};
    for (uint row = column + item; row < rows; row += LARGE_GROUP_SIZE) {
      global number* const in_row = panel + row;
      number value = column < columns ? in_row[column * a_column_stride] : 0;
      if (column > 0) {
        number factor = in_row[(column - 1) * a_column_stride];
        if (column < columns) {
#pragma unroll 4
          for (uint earlier = 0; earlier + 1 < column; ++earlier)
            value -= in_row[earlier * a_column_stride] * upper[earlier][column];
        }
        if (pivot != 0) factor /= pivot;
        in_row[(column - 1) * a_column_stride] = factor;
        if (column < columns) {
          value -= factor * upper[column - 1][column];
          in_row[column * a_column_stride] = value;
        }
      }
      const Candidate own = {fabs(value), row};
      best = better_pivot(best, own);
    }
    if (column == columns) break;

    // Reduce the candidates to the finalists.
    candidates[item] = best;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    if (item < FINALISTS) {
#pragma unroll 8
      for (uint other = item + FINALISTS; other < LARGE_GROUP_SIZE; other += FINALISTS)
        best = better_pivot(best, candidates[other]);
      finalists[item] = best;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // One work-item for each column finds the pivot among the finalists, and takes its element out of the pivot's row.
    if (item < columns) {
#pragma unroll 8
      for (uint other = 0; other < FINALISTS; ++other) best = better_pivot(best, finalists[other]);
      global number* const in_column = panel + item * a_column_stride;
      const number displaced = in_column[column];
      chosen[item] = in_column[best.row];
      in_column[best.row] = displaced;
      if (item == 0) AT(pivots, column, 0) = first + best.row + 1;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    // That row is updated and stored in its new position, where it is a row of U from the diagonal on.
    if (item < columns) {
      number value = chosen[item];
      if (item > column) {
        for (uint earlier = 0; earlier < column; ++earlier) value -= chosen[earlier] * upper[earlier][item];
      }
      upper[column][item] = value;
      panel[item * a_column_stride + column] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
  }
}
