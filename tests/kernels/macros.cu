// The kernels of macros.cl.
#ifdef TEXT
extern "C" __global__ void text(char* echo) {
  const char kText[] = TEXT;
  for (size_t i = 0; i < sizeof kText; ++i) echo[i] = kText[i];
}
#endif

extern "C" __global__ void value(float* echo) { *echo = VALUE; }
