#include "factor.h"

typedef short count;
typedef struct {
  char tag;
  long offset;
} Shift;

kernel void scale(count times, Shift shift, global int* values) {
  values[get_global_id(0)] = values[get_global_id(0)] * FACTOR * times + shift.offset;
}

kernel void nothing(void) {}

__attribute__((reqd_work_group_size(2, 1, 1)))
kernel void reverse(global int* values) {
  local int kept[2];
  kept[get_local_id(0)] = values[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  values[get_global_id(0)] = kept[1 - get_local_id(0)];
}
