// Votes and ballots. A sub-group has at most 32 work-items, so only the first word of a ballot is used.

INTERNAL uint ballot_of(bool condition) { return own_part(warp_ballot(condition)); }
INTERNAL uint4 as_ballot(uint bits) { return (uint4)(bits & lowest_lanes(get_max_sub_group_size()), 0, 0, 0); }
INTERNAL uint bits_of(uint4 ballot) { return as_ballot(ballot.x).x; }

BUILTIN int sub_group_any(int predicate) { return ballot_of(predicate) != 0; }
BUILTIN int sub_group_all(int predicate) { return ballot_of(!predicate) == 0; }
BUILTIN int sub_group_non_uniform_any(int predicate) { return sub_group_any(predicate); }
BUILTIN int sub_group_non_uniform_all(int predicate) { return sub_group_all(predicate); }
BUILTIN int sub_group_elect(void) { return __builtin_ctz(own_part(meet(0))) == get_sub_group_local_id(); }

#define ALL_EQUAL(unused, T) \
  BUILTIN int sub_group_non_uniform_all_equal(T x) { return sub_group_all(x == sub_group_broadcast_first(x)); }
EACH_SCALAR(ALL_EQUAL, )

BUILTIN uint4 sub_group_ballot(int predicate) { return as_ballot(ballot_of(predicate)); }

BUILTIN uint4 get_sub_group_eq_mask(void) { return as_ballot(1u << get_sub_group_local_id()); }
BUILTIN uint4 get_sub_group_ge_mask(void) { return as_ballot(~0u << get_sub_group_local_id()); }
BUILTIN uint4 get_sub_group_gt_mask(void) { return as_ballot(~1u << get_sub_group_local_id()); }
BUILTIN uint4 get_sub_group_le_mask(void) { return as_ballot(~get_sub_group_gt_mask().x); }
BUILTIN uint4 get_sub_group_lt_mask(void) { return as_ballot(~get_sub_group_ge_mask().x); }

BUILTIN int sub_group_ballot_bit_extract(uint4 ballot, uint index) { return ballot.x >> index & 1; }
BUILTIN int sub_group_inverse_ballot(uint4 ballot) { return ballot.x >> get_sub_group_local_id() & 1; }
BUILTIN uint sub_group_ballot_bit_count(uint4 ballot) { return popcount(bits_of(ballot)); }
BUILTIN uint sub_group_ballot_inclusive_scan(uint4 ballot) { return popcount(ballot.x & get_sub_group_le_mask().x); }
BUILTIN uint sub_group_ballot_exclusive_scan(uint4 ballot) { return popcount(ballot.x & get_sub_group_lt_mask().x); }
BUILTIN uint sub_group_ballot_find_msb(uint4 ballot) { return 31 - clz(bits_of(ballot)); }
BUILTIN uint sub_group_ballot_find_lsb(uint4 ballot) { return 31 - clz(bits_of(ballot) & -bits_of(ballot)); }
