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

// A lane takes runs of RUN rows, each in one load where it can. Which it takes does not depend on that.
SHARED void load(global const Element* first, long down, uint lanes, Element* batch) {
#if !OF_STATES
  if (down == 1 && (size_t)first % sizeof(run) == 0) {
#pragma unroll
    for (uint turn = 0; turn < BATCH; turn += RUN) UNPACK(((global const run*)first)[turn / RUN * lanes], batch + turn);
    return;
  }
#endif
#pragma unroll
  for (uint turn = 0; turn < BATCH; ++turn) batch[turn] = first[(turn / RUN * lanes * RUN + turn % RUN) * down];
}

GROUP_KERNEL(GROUP)(ulong rows, ulong columns, uint shift, uint lanes_are_neighbours, MATRIX(const number, xs),
                    MATRIX(const number, ys), long place_down, long place_across, MATRIX(result, out), uint is_last,
                    ulong count) {
  local State states[GROUP];
  const uint item = get_local_id(0), lanes = 1 << shift, lines = GROUP >> shift;
  const uint lane = lanes_are_neighbours ? item & (lanes - 1) : item / lines, next_lane = lanes_are_neighbours ? 1 : lines;
  const ulong column = get_group_id(0) * lines + (lanes_are_neighbours ? item >> shift : item & (lines - 1));
  State a = START;
  for (ulong top = get_group_id(1) * (lanes * BATCH); top < rows && column < columns;
       top += get_num_groups(1) * (lanes * BATCH)) {
    global const Element* x_top = (global const Element*)(xs + xs_at) + (long)top * xs_down + (long)column * xs_across;
    global const Element* y_top = (global const Element*)(ys + ys_at) + (long)top * ys_down + (long)column * ys_across;
    const long place = (long)top * place_down + (long)column * place_across;
    if (top + lanes * BATCH > rows) {
#pragma unroll 4
      for (uint row = lane; row < (uint)(rows - top); row += lanes)
        a = join(a, lift(x_top[row * xs_down], y_top[row * ys_down], place + row * place_down));
      continue;
    }
    Element x[BATCH], y[BATCH];
    load(x_top + lane * RUN * xs_down, xs_down, lanes, x);
    load(y_top + lane * RUN * ys_down, ys_down, lanes, y);
#pragma unroll
    for (uint turn = 0; turn < BATCH; ++turn)
      a = join(a, lift(x[turn], y[turn], place + ((turn / RUN * lanes + lane) * RUN + turn % RUN) * place_down));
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
