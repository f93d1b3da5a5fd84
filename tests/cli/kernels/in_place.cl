// It writes to both buffers, and prints what it found in them.
kernel void step_and_print(global const int* constant_in_name, global int* counter) {
  printf("found %d and %d\n", *constant_in_name, *counter);
  *(global int*)constant_in_name += 10;
  *counter += 1;
}
