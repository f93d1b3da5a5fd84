package gpushim;

import java.util.Arrays;

/** How many items a launch runs. It is immutable. */
public final class Range {
  private static final int ROUND_UP = 1, GRID = 2;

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
    if (global.length < 1 || global.length > 3)
      throw GpushimException.invalid("a range has 1 to 3 axes, not " + global.length);
    long[] zeros = new long[global.length];
    return new Range(0, checked(global, global.length), zeros, zeros, 0);
  }

  /** CUDA's form: this many groups, whose size {@link #local} gives. */
  public static Range grid(long... groups) {
    return of(groups).with(GRID);
  }

  /** The size of a group, which must divide the range. */
  public Range local(long... sizes) {
    return new Range(flags, global, checked(sizes, global.length), offset, sharedBytes);
  }

  /** Raises the range to a multiple of the group's size. */
  public Range roundedUp() {
    return with(ROUND_UP);
  }

  /** For OpenCL C: added to each global id. */
  public Range offset(long... offsets) {
    return new Range(flags, global, local, checked(offsets, global.length), sharedBytes);
  }

  /** For PTX and CUDA C++: dynamic shared memory. */
  public Range sharedBytes(long bytes) {
    return new Range(flags, global, local, offset, checked(new long[] {bytes}, 1)[0]);
  }

  private Range with(int flag) {
    return new Range(flags | flag, global, local, offset, sharedBytes);
  }

  private static long[] checked(long[] sizes, int axes) {
    if (sizes.length != axes)
      throw GpushimException.invalid(Arrays.toString(sizes) + " does not have the range's " + axes + " axes");
    for (long size : sizes) {
      if (size < 0) throw GpushimException.invalid("a range cannot have the negative size " + size);
    }
    return sizes.clone();
  }

  long lay(Frame frame) {
    Block range = frame.struct(88).putInt(global.length | flags << 16);
    return putAxes(putAxes(putAxes(range, global), local), offset).putLong(sharedBytes).address;
  }

  private static Block putAxes(Block range, long[] sizes) {
    return range.putLong(sizes[0]).putLong(sizes.length > 1 ? sizes[1] : 0).putLong(sizes.length > 2 ? sizes[2] : 0);
  }
}
