package gpushim;

import java.util.Objects;

/**
 * An image's kind, format and size in pixels. The layers of an array are the axis after its last: the height of a 1-D
 * array, and the depth of a 2-D one. An axis that the kind lacks has the size 1.
 */
public record ImageSpec(Kind kind, Order order, Channel channel, long width, long height, long depth, Access access) {
  /** The types image1d_t to image3d_t. */
  public enum Kind {
    IMAGE_1D,
    IMAGE_1D_BUFFER,
    IMAGE_1D_ARRAY,
    IMAGE_2D,
    IMAGE_2D_ARRAY,
    IMAGE_3D;

    final int code = Header.constant(name());
  }

  /**
   * A pixel's channels, in the order of memory. No device stores three. So RGB and BGR have three in host data, and on
   * the device a fourth, which is opaque when host data is written.
   */
  public enum Order {
    R(1),
    A(1),
    RG(2),
    RA(2),
    RGB(3),
    BGR(3),
    RGBA(4),
    BGRA(4),
    ARGB(4),
    INTENSITY(1),
    LUMINANCE(1);

    final int code;
    private final int channels;

    Order(int channels) {
      this.channels = channels;
      code = Header.constant("ORDER_" + name() + (channels == 3 ? "A" : ""));
    }

    /** The number of channels in host data. */
    public int channels() {
      return channels;
    }

    int storedChannels() {
      return channels == 3 ? 4 : channels;
    }
  }

  /** How a channel is stored. A kernel reads UNORM as 0 to 1, and SNORM as -1 to 1. */
  public enum Channel {
    SNORM8(Type.I8),
    SNORM16(Type.I16),
    UNORM8(Type.U8),
    UNORM16(Type.U16),
    I8(Type.I8),
    I16(Type.I16),
    I32(Type.I32),
    U8(Type.U8),
    U16(Type.U16),
    U32(Type.U32),
    F16(Type.F16),
    F32(Type.F32);

    private static final long HALF_ONE = 0x3c00;

    final int code = Header.constant("CHANNEL_" + name());
    private final Type type;

    Channel(Type type) {
      this.type = type;
    }

    /** The type of the stored number. */
    public Type type() {
      return type;
    }

    long opaqueBits() {
      if (type.isReal()) return type == Type.F16 ? HALF_ONE : Float.floatToIntBits(1);
      return (1L << Byte.SIZE * type.size() - (type.isUnsigned() ? 0 : 1)) - 1;
    }
  }

  public ImageSpec {
    Objects.requireNonNull(kind, "kind");
    Objects.requireNonNull(order, "order");
    Objects.requireNonNull(channel, "channel");
    Objects.requireNonNull(access, "access");
    if (width < 1 || height < 1 || depth < 1)
      throw GpushimException.invalid("an image's sizes are at least 1, not " + width + " x " + height + " x " + depth);
  }

  public static ImageSpec of1d(Order order, Channel channel, long width) {
    return new ImageSpec(Kind.IMAGE_1D, order, channel, width, 1, 1, Access.READ_WRITE);
  }

  public static ImageSpec of1dArray(Order order, Channel channel, long width, long layers) {
    return new ImageSpec(Kind.IMAGE_1D_ARRAY, order, channel, width, layers, 1, Access.READ_WRITE);
  }

  public static ImageSpec of2d(Order order, Channel channel, long width, long height) {
    return new ImageSpec(Kind.IMAGE_2D, order, channel, width, height, 1, Access.READ_WRITE);
  }

  public static ImageSpec of2dArray(Order order, Channel channel, long width, long height, long layers) {
    return new ImageSpec(Kind.IMAGE_2D_ARRAY, order, channel, width, height, layers, Access.READ_WRITE);
  }

  public static ImageSpec of3d(Order order, Channel channel, long width, long height, long depth) {
    return new ImageSpec(Kind.IMAGE_3D, order, channel, width, height, depth, Access.READ_WRITE);
  }

  /** The same image, with a limit on what kernels may do. */
  public ImageSpec with(Access limit) {
    return new ImageSpec(kind, order, channel, width, height, depth, limit);
  }

  /** The region that covers the image. */
  public Region whole() {
    return new Region(0, 0, 0, width, height, depth);
  }
}
