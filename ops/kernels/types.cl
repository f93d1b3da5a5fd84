// Every kernel in this folder starts with this file. catalogue.cpp defines these for it:
//   NAME          the kernel's name
//   number        the element type, of SIZE bytes and with values from LOWEST to HIGHEST. REAL is 1 for a real
//   wrapping      the same type, but unsigned if it is an integer, so that arithmetic wraps around
//   accumulator   the type in which numbers are added up
//   sum_result    the type in which a sum is returned
//   wide          a vector of WIDE_COUNT wrapping numbers, which is read in one load
//   GROUP_SIZE    the work-items in a work-group. A few kernels take SMALL_GROUP_SIZE or LARGE_GROUP_SIZE
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

#define boolean uchar
#define i32 int
#define i64 long
#define u64 ulong
#define f32 float
#define f64 double
#define INLINE static inline

// BY_SIZE picks a constant for a `number` of four or of eight bytes. UNPACK copies a `wide` into an array, and
// PACK makes one from an array.
#if SIZE == 8
#define BY_SIZE(four, eight) (eight)
#define UNPACK(from, to) { const wide all = from; (to)[0] = all.s0; (to)[1] = all.s1; }
#define PACK(from) (wide)((from)[0], (from)[1])
#else
#define BY_SIZE(four, eight) (four)
#define UNPACK(from, to) \
  { const wide all = from; (to)[0] = all.s0; (to)[1] = all.s1; (to)[2] = all.s2; (to)[3] = all.s3; }
#define PACK(from) (wide)((from)[0], (from)[1], (from)[2], (from)[3])
#endif

// MATRIX declares the parameters that pass a matrix, and AT is one of its elements. The offset and the strides count
// elements, and a stride may be negative.
#define MATRIX(type, name) global type *name, long name##_offset, long name##_row_stride, long name##_column_stride
#define AT(name, row, column) \
  name[name##_offset + (long)(row) * name##_row_stride + (long)(column) * name##_column_stride]

// Starts the kernel's definition. Work-groups have one dimension, and grids have two.
#define KERNEL(items) kernel __attribute__((reqd_work_group_size(items, 1, 1))) void NAME

// A grid-stride loop: it visits the indices below `count` that fall to this work-group along one axis of the grid.
#define FOR_GROUP(index, count, axis) \
  for (ulong index = get_group_id(axis); index < (count); index += get_num_groups(axis))

// The grid-stride loop of an elementwise kernel, which has the parameters `rows`, `columns` and `lane_shift`.
// LANES consecutive work-items take consecutive rows of one column, so a work-group covers GROUP_SIZE / LANES columns.
// In each iteration a work-item takes a batch of BATCH elements, so that it has several loads in flight. They are in
// `column`, start at the row `first`, and are LANES rows apart.
#define LANES (1u << lane_shift)
#define FOR_BATCH(first, column)                                                                                \
  for (ulong column = get_group_id(1) * (GROUP_SIZE >> lane_shift) + ((uint)get_local_id(0) >> lane_shift);     \
       column < columns; column += get_num_groups(1) * (GROUP_SIZE >> lane_shift))                              \
    for (ulong first = get_group_id(0) * (LANES * BATCH) + ((uint)get_local_id(0) & (LANES - 1)); first < rows; \
         first += get_num_groups(0) * (LANES * BATCH))
