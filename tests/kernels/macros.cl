// Hands back the macros VALUE and, if it is defined, TEXT. macros.cu does the same.
#ifdef TEXT
constant char kText[] = TEXT;
kernel void text(global char* echo) {
  for (size_t i = 0; i < sizeof kText; ++i) echo[i] = kText[i];
}
#endif

kernel void value(global float* echo) { *echo = VALUE; }
