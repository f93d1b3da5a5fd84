// Draws from each of PyOpenCL's generators.
#include <pyopencl-random123/philox.cl>
#include <pyopencl-random123/threefry.cl>
#include <pyopencl-ranluxcl.cl>

#define COUNTED(generator, word)                                                            \
  kernel void draw_##generator(global const word* seeds, global word* out) {                \
    size_t i = get_global_id(0), width = sizeof(generator##_ctr_t) / sizeof(word);          \
    generator##_ctr_t counter = {{i, ~seeds[i]}};                                           \
    generator##_key_t key = {{seeds[i + 1]}};                                               \
    counter = generator(counter, key);                                                      \
    for (size_t lane = 0; lane < width; ++lane) out[i * width + lane] = counter.v[lane];    \
  }

COUNTED(philox2x32, uint)
COUNTED(philox4x32, uint)
COUNTED(threefry4x32, uint)
COUNTED(threefry2x64, ulong)
COUNTED(threefry4x64, ulong)

// A state mixes floats and integers, and is compared bit for bit.
kernel void draw_ranlux(global uint* states, global float4* out) {
  size_t i = get_global_id(0);
  ranluxcl_state_t state;
  ranluxcl_initialization(7, (global ranluxcl_state_t*)states);
  ranluxcl_download_seed(&state, (global ranluxcl_state_t*)states);
  for (int draw = 0; draw < 8; ++draw) out[8 * i + draw] = draw % 2 ? ranluxcl32norm(&state) : ranluxcl32(&state);
  ranluxcl_synchronize(&state);
  ranluxcl_upload_seed(&state, (global ranluxcl_state_t*)states);
}
