// One pass of a reduction down each column. It reads numbers, or with OF_STATES the states that an earlier pass left.
// The groups along axis 1 each take a part of the rows, and write a state, or the result if this is the last pass.
//
// 2^shift items, its lanes, share a column. Neighbouring items are lanes if neighbouring numbers are in a column.
SHARED State join(State a, State b) { return JOIN; }

#if OF_STATES
#define READ(row) ((global const State*)(xs + xs_at))[(long)(row) * xs_down + (long)column * xs_across]
#else
SHARED State lift(number x, number y, long place) { return LIFT; }
#define READ(row) lift(AT(xs, row, column), AT(ys, row, column), (long)(row) * place_down + (long)column * place_across)
#endif

GROUP_KERNEL(GROUP)(ulong rows, ulong columns, uint shift, uint lanes_are_neighbours, MATRIX(const number, xs),
                    MATRIX(const number, ys), long place_down, long place_across, MATRIX(result, out), uint is_last,
                    ulong count) {
  local State states[GROUP];
  const uint item = get_local_id(0), lanes = 1 << shift, lines = GROUP >> shift;
  const uint lane = lanes_are_neighbours ? item & (lanes - 1) : item / lines, next_lane = lanes_are_neighbours ? 1 : lines;
  const ulong column = get_group_id(0) * lines + (lanes_are_neighbours ? item >> shift : item & (lines - 1));
  State a = START;
  if (column < columns) {
    ulong row = get_group_id(1) * (lanes * BATCH) + lane;
    for (; row + lanes * (BATCH - 1) < rows; row += get_num_groups(1) * (lanes * BATCH)) {
      State batch[BATCH];
#pragma unroll
      for (uint turn = 0; turn < BATCH; ++turn) batch[turn] = READ(row + turn * lanes);
#pragma unroll
      for (uint turn = 0; turn < BATCH; ++turn) a = join(a, batch[turn]);
    }
#pragma unroll 1
    for (; row < rows; row += lanes) a = join(a, READ(row));
  }
  states[item] = a;
#pragma unroll 1
  for (uint apart = lanes / 2; apart > 0; apart /= 2) {
    barrier(CLK_LOCAL_MEM_FENCE);
    if (lane < apart) states[item] = join(states[item], states[item + apart * next_lane]);
  }
  if (lane != 0 || column >= columns) return;
  a = states[item];
  if (is_last) {
    AT(out, 0, column) = END;
  } else {
    ((global State*)(out + out_at))[(long)get_group_id(1) * out_down + (long)column * out_across] = a;
  }
}
