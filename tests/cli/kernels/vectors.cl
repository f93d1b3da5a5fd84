// Kernels that show the vectors that they were given by value.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

typedef float3 point;
typedef float4 colour;
typedef struct {
  int first, second;
} pair;

kernel void echo_point(point value, global float* out) { vstore3(value, 0, out); }
kernel void echo_colour(colour value, global float* out) { vstore4(value, 0, out); }
kernel void echo_int2(int2 value, global int* out) { vstore2(value, 0, out); }
kernel void echo_uchar3(uchar3 value, global uchar* out) { vstore3(value, 0, out); }
kernel void echo_ulong2(ulong2 value, global ulong* out) { vstore2(value, 0, out); }
kernel void echo_double2(double2 value, global double* out) { vstore2(value, 0, out); }
kernel void echo_pair(pair value, global int* out) { vstore2((int2)(value.first, value.second), 0, out); }
kernel void echo_double(double value, global double* out) { *out = value; }

#ifdef cl_khr_fp16
#pragma OPENCL EXTENSION cl_khr_fp16 : enable
kernel void echo_half8(half8 value, global ushort* out) { vstore8(as_ushort8(value), 0, out); }
#endif
