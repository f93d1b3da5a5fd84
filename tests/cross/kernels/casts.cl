// One cast, in functions whose names look more and more like those of libclc's.
int plain(float x) { return (int)x; }
int like__Z(float x) { return (int)x; }
static int _Zlike(float x) { return (int)x; }
int like___clc(float x) { return (int)x; }
int __attribute__((overloadable)) mangled(float x) { return (int)x; }
static int __attribute__((overloadable)) hidden(float x) { return (int)x; }

kernel void casts(volatile global float* x, global int* out) {
  out[0] = plain(*x);
  out[1] = like__Z(*x);
  out[2] = _Zlike(*x);
  out[3] = like___clc(*x);
  out[4] = mangled(*x);
  out[5] = hidden(*x);
}
