kernel void defines(global int* out) {
  out[0] = FIRST;
  out[1] = SECOND;
}
