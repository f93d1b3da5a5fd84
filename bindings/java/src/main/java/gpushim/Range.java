package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;

/**
 * The size of a launch: OpenCL's NDRange, or CUDA's grid and block. It is immutable. An axis that is left out is 1 in
 * a size, and 0 in an offset.
 */
public final class Range {
  private static final int ROUND_UP = Header.constant("RANGE_ROUND_UP"), GRID = Header.constant("RANGE_GRID"),
                           COOPERATIVE = Header.constant("RANGE_COOPERATIVE"),
                           LARGEST_GRID = Header.constant("RANGE_LARGEST_GRID");
  private static final Struct RANGE = Header.sizedStruct("gpushim_range");
  private static final Field DIMENSIONS = RANGE.field("dimensions"), FLAGS = RANGE.field("flags"),
                             GLOBAL = RANGE.field("global"), LOCAL = RANGE.field("local"),
                             OFFSET = RANGE.field("offset"), SHARED_BYTES = RANGE.field("shared_bytes"),
                             CLUSTER = RANGE.field("cluster");
  private static final long[] NOT_GIVEN = {};

  private final int flags;
  private final long[] global, local, offset, cluster;
  private final long sharedBytes;

  private Range(int flags, long[] global, long[] local, long[] offset, long[] cluster, long sharedBytes) {
    this.flags = flags;
    this.global = global;
    this.local = local;
    this.offset = offset;
    this.cluster = cluster;
    this.sharedBytes = sharedBytes;
  }

  /** Exactly this many work-items along one to three axes. The library chooses the work-group size. */
  public static Range of(long... global) {
    return new Range(0, checked(global), NOT_GIVEN, NOT_GIVEN, NOT_GIVEN, 0);
  }

  /** CUDA's form: this many work-groups (blocks), whose size {@link #local} gives. */
  public static Range grid(long... groups) {
    return of(groups).with(GRID);
  }

  /** For PTX and CUDA C++: as many work-groups as the device can run at once. */
  public static Range largestGrid() {
    return of(0).with(LARGEST_GRID);
  }

  /** Sets the work-group size, which must divide the global size. */
  public Range local(long... sizes) {
    return new Range(flags, global, checked(sizes), offset, cluster, sharedBytes);
  }

  /** Rounds the global size up to a multiple of the work-group size. */
  public Range roundedUp() {
    return with(ROUND_UP);
  }

  /** For OpenCL C: added to each global id. */
  public Range offset(long... offsets) {
    return new Range(flags, global, local, checked(offsets), cluster, sharedBytes);
  }

  /** For PTX and CUDA C++: dynamic shared memory. */
  public Range sharedBytes(long bytes) {
    return new Range(flags, global, local, offset, cluster, checked(new long[] {bytes})[0]);
  }

  /** For PTX and CUDA C++, from sm_90: the work-groups in a cluster. */
  public Range cluster(long... sizes) {
    return new Range(flags, global, local, offset, checked(sizes), sharedBytes);
  }

  /** For PTX and CUDA C++: all work-groups run at once, so that they can wait for each other. */
  public Range cooperative() {
    return with(COOPERATIVE);
  }

  private Range with(int flag) {
    return new Range(flags | flag, global, local, offset, cluster, sharedBytes);
  }

  private static long[] checked(long[] sizes) {
    if (sizes.length < 1 || sizes.length > GLOBAL.count())
      throw GpushimException.invalid("a range has 1 to " + GLOBAL.count() + " axes, not " + sizes.length);
    for (long size : sizes) {
      if (size < 0) throw GpushimException.invalid("a range cannot have the negative size " + size);
    }
    return sizes.clone();
  }

  long marshal(CallFrame frame) {
    int axes = Math.max(Math.max(global.length, cluster.length), Math.max(local.length, offset.length));
    NativeBlock range = frame.struct(RANGE).put(DIMENSIONS, axes).put(FLAGS, flags);
    if (sharedBytes != 0) range.put(SHARED_BYTES, sharedBytes);
    for (int axis = 0; axis < axes; ++axis) {
      range.put(axis * GLOBAL.size(), GLOBAL, axis < global.length ? global[axis] : 1);
      if (local.length > 0) range.put(axis * LOCAL.size(), LOCAL, axis < local.length ? local[axis] : 1);
      if (cluster.length > 0) range.put(axis * CLUSTER.size(), CLUSTER, axis < cluster.length ? cluster[axis] : 1);
      if (axis < offset.length) range.put(axis * OFFSET.size(), OFFSET, offset[axis]);
    }
    return range.address;
  }
}
