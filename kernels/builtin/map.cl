// out = FORMULA, of the type `result`. An operand that is no array is its `value` throughout.
//
// A group takes 2^shift neighbouring rows of a few columns, BATCH times over, so that each item has loads in flight.
GROUP_KERNEL(GROUP)(ulong rows, ulong columns, uint shift, MATRIX(result, out), MATRIX(const number, xs), uint x_is_array,
                    number x_value, MATRIX(const number, ys), uint y_is_array, number y_value, number a) {
  const uint item = get_local_id(0), lanes = 1 << shift, lines = GROUP >> shift;
  for (ulong column = get_group_id(1) * lines + (item >> shift); column < columns; column += get_num_groups(1) * lines) {
    for (ulong first = get_group_id(0) * (lanes * BATCH) + (item & (lanes - 1)); first < rows;
         first += get_num_groups(0) * (lanes * BATCH)) {
      const uint left = min(rows - first, (ulong)(GROUP * BATCH));
      global const number *x_next = &AT(xs, first, column), *y_next = &AT(ys, first, column);
      global result* out_next = &AT(out, first, column);
      number x_batch[BATCH], y_batch[BATCH];
#pragma unroll
      for (uint turn = 0; turn < BATCH; ++turn, x_next += lanes * xs_down, y_next += lanes * ys_down) {
        x_batch[turn] = x_is_array && turn * lanes < left ? *x_next : x_value;
        y_batch[turn] = y_is_array && turn * lanes < left ? *y_next : y_value;
      }
#pragma unroll
      for (uint turn = 0; turn < BATCH; ++turn, out_next += lanes * out_down) {
        const number x = x_batch[turn], y = y_batch[turn];
        if (turn * lanes < left) *out_next = FORMULA;
      }
    }
  }
}
