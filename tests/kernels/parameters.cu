// The kernels of parameters.cl.

typedef float real;
typedef real weight;
typedef int tally;
struct Triple {
  int first;
  signed char second;
  int third;
};

extern "C" {

__global__ void integers(signed char i8, short i16, int i32, long long i64, unsigned char u8, unsigned short u16,
                         unsigned u32, unsigned long long u64, long long* echo) {
  echo[0] = i8, echo[1] = i16, echo[2] = i32, echo[3] = i64;
  echo[4] = u8, echo[5] = u16, echo[6] = u32, echo[7] = u64;
}

__global__ void layout(signed char tiny, long long wide, short narrow, float4 quad, Triple triple, int last,
                       long long* echo) {
  echo[0] = tiny, echo[1] = wide, echo[2] = narrow, echo[3] = quad.x, echo[4] = quad.w;
  echo[5] = triple.first, echo[6] = triple.second, echo[7] = triple.third, echo[8] = last;
}

__global__ void disguised(weight heaviness, tally amount, Triple triple, real* echo) {
  echo[0] = heaviness, echo[1] = amount, echo[2] = triple.third;
}

__global__ void nothing() {}

__global__ void precise(double number, double* echo) { *echo = number; }
}
