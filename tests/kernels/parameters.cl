// Kernels for one item that hand their arguments back. parameters.cu has the same ones.

typedef float real;
typedef real weight;
typedef int tally;
typedef struct {
  int first;
  char second;
  int third;
} Triple;

kernel void integers(char i8, short i16, int i32, long i64, uchar u8, ushort u16, uint u32, ulong u64,
                     global long* echo) {
  echo[0] = i8, echo[1] = i16, echo[2] = i32, echo[3] = i64;
  echo[4] = u8, echo[5] = u16, echo[6] = u32, echo[7] = u64;
}

// Every parameter after the first needs padding before it, or would after another.
kernel void layout(char tiny, long wide, short narrow, float4 quad, Triple triple, int last, global long* echo) {
  echo[0] = tiny, echo[1] = wide, echo[2] = narrow, echo[3] = quad.x, echo[4] = quad.w;
  echo[5] = triple.first, echo[6] = triple.second, echo[7] = triple.third, echo[8] = last;
}

kernel void disguised(weight heaviness, tally amount, Triple triple, global real* echo) {
  echo[0] = heaviness, echo[1] = amount, echo[2] = triple.third;
}

kernel void nothing(void) {}

#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
kernel void precise(double number, global double* echo) { *echo = number; }
#endif
