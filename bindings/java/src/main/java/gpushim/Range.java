package gpushim;

/**
 * How many items a launch runs. It is immutable. An axis that a size leaves out is 1, and one that an offset leaves
 * out is 0.
 */
public final class Range {
  private static final int ROUND_UP = 1, GRID = 2;
  private static final long[] NOT_GIVEN = {};

  private final int flags;
  private final long[] global, local, offset;
  private final long sharedBytes;

  private Range(int flags, long[] global, long[] local, long[] offset, long sharedBytes) {
    this.flags = flags;
    this.global = global;
    this.local = local;
    this.offset = offset;
    this.sharedBytes = sharedBytes;
  }

  /** Exactly this many items along one to three axes, in groups of a good size. */
  public static Range of(long... global) {
    return new Range(0, checked(global), NOT_GIVEN, NOT_GIVEN, 0);
  }

  /** CUDA's form: this many groups, whose size {@link #local} gives. */
  public static Range grid(long... groups) {
    return of(groups).with(GRID);
  }

  /** The size of a group, which must divide the range. */
  public Range local(long... sizes) {
    return new Range(flags, global, checked(sizes), offset, sharedBytes);
  }

  /** Raises the range to a multiple of the group's size. */
  public Range roundedUp() {
    return with(ROUND_UP);
  }

  /** For OpenCL C: added to each global id. */
  public Range offset(long... offsets) {
    return new Range(flags, global, local, checked(offsets), sharedBytes);
  }

  /** For PTX and CUDA C++: dynamic shared memory. */
  public Range sharedBytes(long bytes) {
    return new Range(flags, global, local, offset, checked(new long[] {bytes})[0]);
  }

  private Range with(int flag) {
    return new Range(flags | flag, global, local, offset, sharedBytes);
  }

  private static long[] checked(long[] sizes) {
    if (sizes.length < 1 || sizes.length > 3)
      throw GpushimException.invalid("a range has 1 to 3 axes, not " + sizes.length);
    for (long size : sizes) {
      if (size < 0) throw GpushimException.invalid("a range cannot have the negative size " + size);
    }
    return sizes.clone();
  }

  long lay(Frame frame) {
    int axes = Math.max(global.length, Math.max(local.length, offset.length));
    Block range = frame.struct(88).putInt(axes | flags << 16);
    putAxes(range, global, 1);
    putAxes(range, local, local.length == 0 ? 0 : 1);
    putAxes(range, offset, 0);
    return range.putLong(sharedBytes).address;
  }

  private static void putAxes(Block range, long[] sizes, long leftOut) {
    for (int axis = 0; axis < 3; ++axis) range.putLong(axis < sizes.length ? sizes[axis] : leftOut);
  }
}
