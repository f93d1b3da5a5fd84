package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;
import java.util.Objects;

/**
 * One end of a rectangular copy: a place in an image, a buffer or host data. A pitch is the bytes from one row, or
 * slice, to the next. 0 means that there is no padding.
 */
public final class CopyEnd {
  private static final Struct END = Header.sizedStruct("gpushim_copy_end");
  private static final Field IMAGE = END.field("image"), BUFFER = END.field("buffer"), MEMORY = END.field("memory"),
                             ORIGIN = END.field("origin"), ROW_PITCH = END.field("row_pitch"),
                             SLICE_PITCH = END.field("slice_pitch");

  private final Object place; // an Image, a Buffer or HostData
  private final long x, y, z, rowPitch, slicePitch;

  private CopyEnd(Object place, long x, long y, long z, long rowPitch, long slicePitch) {
    if ((x | y | z | rowPitch | slicePitch) < 0)
      throw GpushimException.invalid("a copy's origin and pitches cannot be negative");
    this.place = Objects.requireNonNull(place);
    this.x = x;
    this.y = y;
    this.z = z;
    this.rowPitch = rowPitch;
    this.slicePitch = slicePitch;
  }

  /** The region of an image that starts at that pixel. */
  public static CopyEnd of(Image image, long x, long y, long z) {
    return new CopyEnd(image, x, y, z, 0, 0);
  }

  /** Rows that start {@code offset} bytes into a buffer. There a pixel of an RGB or BGR image has four channels. */
  public static CopyEnd of(Buffer buffer, long offset, long rowPitch, long slicePitch) {
    return new CopyEnd(buffer, offset, 0, 0, rowPitch, slicePitch);
  }

  /** Rows that start at the beginning of host data. To start elsewhere, give an {@link Argument#slice}. */
  public static CopyEnd ofHost(Object data, long rowPitch, long slicePitch) {
    return new CopyEnd(HostData.of(data), 0, 0, 0, rowPitch, slicePitch);
  }

  /**
   * Copies {@code depth} slices of {@code height} rows. {@code width} counts pixels if either end is an image, and
   * otherwise bytes. A copy to or from host data is done on return. Any other is queued, and its ends may not overlap.
   */
  public static void copy(Queue queue, CopyEnd to, CopyEnd from, long width, long height, long depth) {
    Region size = checkedSize(to, from, width, height, depth);
    try (CallFrame frame = CallFrame.open()) {
      long on = frame.use(queue), sizes = frame.words(width, height, depth);
      if (from.place instanceof HostData data) {
        new HostRows(data, from.rowPitch, from.slicePitch, size, to.specOrNull())
            .transfer(frame, false,
                (address, rows, slices)
                    -> NativeFunction.COPY_REGION.run(
                        on, to.marshal(frame), memory(frame, address, rows, slices), sizes));
      } else if (to.place instanceof HostData data) {
        if (data.readOnly()) throw GpushimException.invalid("the buffer to fill is read-only");
        Device.of((Handle) from.place).await(queue);
        new HostRows(data, to.rowPitch, to.slicePitch, size, from.specOrNull())
            .transfer(frame, true,
                (address, rows, slices)
                    -> NativeFunction.COPY_REGION.run(
                        on, memory(frame, address, rows, slices), from.marshal(frame), sizes));
      } else {
        NativeFunction.COPY_REGION.run(on, to.marshal(frame), from.marshal(frame), sizes);
      }
    }
  }

  /** Checks what the library cannot know: the types of buffers and of host data, and the signs of the sizes. */
  static Region checkedSize(CopyEnd to, CopyEnd from, long width, long height, long depth) {
    if (!to.type().fits(from.type()) && !from.type().fits(to.type()))
      throw GpushimException.invalid("the target holds " + to.type() + ", and the source " + from.type());
    return new Region(0, 0, 0, width, height, depth);
  }

  /** Writes an end that is on a device, and returns the struct's address. */
  long marshal(CallFrame frame) {
    if (!(place instanceof Handle handle))
      throw GpushimException.invalid("a copy needs one end on a device, and a graph's copy needs both there");
    NativeBlock end = frame.struct(END).put(handle instanceof Image ? IMAGE : BUFFER, frame.use(handle));
    return end.putAll(ORIGIN, x, y, z).put(ROW_PITCH, rowPitch).put(SLICE_PITCH, slicePitch).address;
  }

  private static long memory(CallFrame frame, long address, long rowPitch, long slicePitch) {
    return frame.struct(END).put(MEMORY, address).put(ROW_PITCH, rowPitch).put(SLICE_PITCH, slicePitch).address;
  }

  private ImageSpec specOrNull() {
    return place instanceof Image image ? image.spec() : null;
  }

  private Type type() {
    if (place instanceof Image image) return image.spec().channel().type();
    return place instanceof Buffer buffer ? buffer.type() : ((HostData) place).type();
  }
}
