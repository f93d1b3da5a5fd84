// Kernels whose results depend on whether PoCL has compiled them.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define CHOOSE(on_pocl, elsewhere) on_pocl
#else
#define CHOOSE(on_pocl, elsewhere) elsewhere
#endif

// It copies bytes, so it takes buffers of any type.
kernel void choose(global const uchar* first, global const uchar* second, global uchar* out) {
  out[get_global_id(0)] = CHOOSE(first, second)[get_global_id(0)];
}

kernel void choose_triples(global const uchar* first, global const uchar* second, global float3* out) {
  ((global uchar*)out)[get_global_id(0)] = CHOOSE(first, second)[get_global_id(0)];
}
