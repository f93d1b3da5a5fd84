// LLVM merges the two branches step by step, and names each merged value after the one before it.
#define ROUND(n) mixed = (mixed + n) ^ (2 * n + 1);
#define TEN(n) ROUND(n##0) ROUND(n##1) ROUND(n##2) ROUND(n##3) ROUND(n##4) \
               ROUND(n##5) ROUND(n##6) ROUND(n##7) ROUND(n##8) ROUND(n##9)
#define HUNDRED(n) TEN(n##0) TEN(n##1) TEN(n##2) TEN(n##3) TEN(n##4) TEN(n##5) TEN(n##6) TEN(n##7) TEN(n##8) TEN(n##9)

// Takes a value through the rounds from 100 to 299.
uint mix_rounds(global uint* marks, global const uint* in) {
  size_t me = get_global_id(0);
  uint mixed;
  if (in[me] & 1) {
    mixed = in[me + 1];
    HUNDRED(1) HUNDRED(2)
  } else {
    mixed = in[me + 2];
    marks[me] = 1;
    HUNDRED(1) HUNDRED(2)
  }
  return mixed;
}

kernel void straight(global uint* out, global uint* marks, global const uint* in) {
  out[get_global_id(0)] = mix_rounds(marks, in);
}

// Here the value with the longest name is kept across a barrier.
kernel void waiting(global uint* out, global uint* marks, global const uint* in) {
  uint mixed = mix_rounds(marks, in);
  barrier(CLK_GLOBAL_MEM_FENCE);
  out[get_global_id(0)] = mixed;
}
