// Control flow that tempts an optimiser or a GPU to change who meets whom. Each kernel rewrites its item's word of x.
#define ITEM get_global_id(0)
#define LANE get_sub_group_local_id()

uint members(void) { return sub_group_ballot(1).x; }

kernel void same_call_in_both_branches(global uint* x) {
  if (x[ITEM] & 1) {
    x[ITEM] = members();
  } else {
    x[ITEM] = members();
  }
}

kernel void same_condition_twice(global uint* x) {
  const bool is_odd = x[ITEM] & 1;
  uint odd = 0;
  if (is_odd) odd = members();
  uint all = members();
  if (is_odd) all += members() - odd;
  x[ITEM] = all;
}

kernel void after_a_long_divergent_loop(global uint* x) {
  for (uint count = x[ITEM] % 64 * 20; count > 0; --count) atomic_inc(x + ITEM);
  x[ITEM] = sub_group_shuffle_xor(x[ITEM], 1);
}

// Each turn of the loop serves the work-items that have one value.
kernel void one_value_at_a_time(global uint* x) {
  const uint value = x[ITEM] % 5;
  uint equals;
  while (true) {
    if (sub_group_broadcast_first(value) == value) {
      equals = members();
      break;
    }
  }
  x[ITEM] = equals ^ members();
}

kernel void cases_that_fall_through(global uint* x) {
  uint seen = 0;
  switch (x[ITEM] % 4) {
    case 2: seen += members();
    case 0: seen += members(); break;
    case 1: seen = members(); break;
  }
  x[ITEM] = seen + members();
}

kernel void loop_of_gotos(global uint* x) {
  uint turn = 0, seen = 0;
again:
  seen += members();
  if (x[ITEM] >> turn & 1) seen += 3 * members();
  if (++turn < 4) goto again;
  x[ITEM] = seen;
}

kernel void half_return_at_once(global uint* x) {
  if (x[ITEM] & 1) return;
  x[ITEM] = sub_group_reduce_add(x[ITEM]);
}

kernel void half_skip_to_a_barrier(global uint* x) {
  local uint shared[256];
  uint value = x[ITEM];
  if (value & 1) value = sub_group_non_uniform_reduce_max(value);
  shared[get_local_id(0)] = value;
  barrier(CLK_LOCAL_MEM_FENCE);
  x[ITEM] = shared[get_local_size(0) - 1 - get_local_id(0)];
}

kernel void first_sub_group_finishes_the_sum(global uint* x) {
  local uint sums[8];
  const uint sum = sub_group_reduce_add(x[ITEM]);
  if (LANE == 0) sums[get_sub_group_id()] = sum;
  barrier(CLK_LOCAL_MEM_FENCE);
  if (get_sub_group_id() == 0) {
    const uint total = sub_group_reduce_add(LANE < get_num_sub_groups() ? sums[LANE] : 0);
    if (LANE == 0) sums[0] = total;
  }
  barrier(CLK_LOCAL_MEM_FENCE);
  x[ITEM] = sums[0];
}

kernel void rotation_through_local_memory(global uint* restrict x) {
  local uint shared[256];
  local uint* own = shared + get_sub_group_id() * get_max_sub_group_size();
  uint value = x[ITEM];
  for (uint turn = 0; turn <= get_sub_group_id(); ++turn) {
    own[LANE] = value;
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    value = own[(LANE + 1) % get_sub_group_size()];
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  }
  x[ITEM] = value;
}
