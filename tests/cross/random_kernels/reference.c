/* Runs a launch of the reference build. Each work-item has its own stack, and runs until its next barrier. */
#include <stdbool.h>
#include <stddef.h>
#include <ucontext.h>

enum { kMaxGroupSize = 256, kStackSize = 1 << 18 };

struct Range {
  size_t global[3], local[3], offset[3];
};

static struct Range range;
static const size_t* arguments;
static size_t group_id[3], local_id[3];
static ucontext_t scheduler, items[kMaxGroupSize], *current;
static bool is_waiting;
static char stacks[kMaxGroupSize][kStackSize];

size_t argument(int position) { return arguments[position]; }

size_t get_global_size(unsigned axis) { return range.global[axis]; }
size_t get_global_offset(unsigned axis) { return range.offset[axis]; }
size_t get_local_size(unsigned axis) { return range.local[axis]; }
size_t get_num_groups(unsigned axis) { return range.global[axis] / range.local[axis]; }
size_t get_group_id(unsigned axis) { return group_id[axis]; }
size_t get_local_id(unsigned axis) { return local_id[axis]; }
size_t get_global_id(unsigned axis) { return range.offset[axis] + group_id[axis] * range.local[axis] + local_id[axis]; }

void barrier(unsigned flags) {
  (void)flags;
  is_waiting = true;
  swapcontext(current, &scheduler);
}

static void set_position(size_t position[3], size_t index, size_t width, size_t height) {
  position[0] = index % width;
  position[1] = index / width % height;
  position[2] = index / width / height;
}

static void run_group(void (*work_item)(void), bool backwards) {
  const size_t count = range.local[0] * range.local[1] * range.local[2];
  bool has_finished[kMaxGroupSize] = {false};
  for (size_t item = 0; item < count; ++item) {
    getcontext(&items[item]);
    items[item].uc_stack = (stack_t){.ss_sp = stacks[item], .ss_size = kStackSize};
    items[item].uc_link = &scheduler;
    makecontext(&items[item], work_item, 0);
  }
  for (size_t finished = 0; finished < count;) {
    for (size_t turn = 0; turn < count; ++turn) {
      const size_t item = backwards ? count - 1 - turn : turn;
      if (has_finished[item]) continue;
      set_position(local_id, item, range.local[0], range.local[1]);
      current = &items[item];
      is_waiting = false;
      swapcontext(&scheduler, current);
      has_finished[item] = !is_waiting;
      finished += !is_waiting;
    }
  }
}

/* A kernel without races gives the same results `backwards`, which reverses the order of groups and of work-items. */
void launch(void (*work_item)(void), const struct Range* launched, const size_t* values, bool backwards) {
  range = *launched;
  arguments = values;
  const size_t count = get_num_groups(0) * get_num_groups(1) * get_num_groups(2);
  for (size_t turn = 0; turn < count; ++turn) {
    set_position(group_id, backwards ? count - 1 - turn : turn, get_num_groups(0), get_num_groups(1));
    run_group(work_item, backwards);
  }
}
