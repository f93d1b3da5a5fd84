// The source of kernels.gsb, which was packed with: --variant -D real=float --variant -D real=double
kernel void saxpy(real a, global const real* x, global real* y) { y[get_global_id(0)] += a * x[get_global_id(0)]; }

constant int kSquares[] = {0, 1, 4, 9};

kernel void reverse(global real* values, local real* scratch) {
  local real last;
  const size_t item = get_local_id(0), count = get_local_size(0);
  scratch[item] = values[get_global_id(0)];
  if (item == count - 1) last = sqrt(scratch[item]);
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = scratch[count - 1 - item] + last + kSquares[item];
}

kernel void say(int number) { printf("%d said\n", number); }
