// One pass of a reduction down each column. It reads numbers, or with OF_STATES the states that an earlier pass left.
// The groups along axis 1 each take a part of the rows, and write a state, or the result if this is the last pass.
//
// 2^shift items, its lanes, share a column. Neighbouring items are lanes if neighbouring numbers are in a column.
SHARED State join(State a, State b) { return JOIN; }

#if OF_STATES
#define Element State
#else
#define Element number
#endif

SHARED State lift(Element x, Element y, long place) {
#if OF_STATES
  return x;
#else
  return LIFT;
#endif
}

GROUP_KERNEL(GROUP)(ulong rows, ulong columns, uint shift, uint lanes_are_neighbours, MATRIX(const number, xs),
                    MATRIX(const number, ys), long place_down, long place_across, MATRIX(result, out), uint is_last,
                    ulong count) {
  local State states[GROUP];
  const uint item = get_local_id(0), lanes = 1 << shift, lines = GROUP >> shift;
  const uint lane = lanes_are_neighbours ? item & (lanes - 1) : item / lines, next_lane = lanes_are_neighbours ? 1 : lines;
  const ulong column = get_group_id(0) * lines + (lanes_are_neighbours ? item >> shift : item & (lines - 1));
  State a = START;
  for (ulong row = get_group_id(1) * (lanes * BATCH) + lane; row < rows && column < columns;
       row += get_num_groups(1) * (lanes * BATCH)) {
    global const Element* x_next = (global const Element*)(xs + xs_at) + (long)row * xs_down + (long)column * xs_across;
    global const Element* y_next = (global const Element*)(ys + ys_at) + (long)row * ys_down + (long)column * ys_across;
    const long place = (long)row * place_down + (long)column * place_across;
    if (row + lanes * (BATCH - 1) < rows) {
      State batch[BATCH];
#pragma unroll
      for (uint turn = 0; turn < BATCH; ++turn, x_next += lanes * xs_down, y_next += lanes * ys_down)
        batch[turn] = lift(*x_next, *y_next, place + turn * lanes * place_down);
#pragma unroll
      for (uint turn = 0; turn < BATCH; ++turn) a = join(a, batch[turn]);
    } else {
#pragma unroll 2
      for (uint on = 0; on < (uint)(rows - row); on += lanes)
        a = join(a, lift(x_next[on * xs_down], y_next[on * ys_down], place + on * place_down));
    }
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
