package gpushim;

import gpushim.Header.Field;
import gpushim.Header.Struct;

/**
 * The argument for an {@code image2d_t}, or another of OpenCL C's images. {@link Device#newImage} makes one. In host
 * data a pixel's channels are adjacent, and rows follow one another. For a pitch, or for a copy on the device, use
 * {@link CopyEnd}.
 */
public final class Image extends Handle {
  private static final Struct INFO = Header.sizedStruct("gpushim_image_info");
  private static final Field KIND = INFO.field("kind"), ORDER = INFO.field("order"),
                             CHANNEL_TYPE = INFO.field("channel_type"), SIZE = INFO.field("size"),
                             ACCESS = INFO.field("access"), BUFFER = INFO.field("buffer");

  private final Device device;
  private final ImageSpec spec;

  private Image(long address, Device device, ImageSpec spec) {
    super(address);
    this.device = device;
    this.spec = spec;
  }

  /** {@code memory} is null unless the kind is IMAGE_1D_BUFFER. */
  static Image create(Device device, ImageSpec spec, Buffer memory) {
    try (CallFrame frame = CallFrame.open()) {
      NativeBlock info = frame.struct(INFO);
      info.put(KIND, spec.kind().code).put(ORDER, spec.order().code).put(CHANNEL_TYPE, spec.channel().code);
      info.putAll(SIZE, spec.width(), spec.height(), spec.depth());
      info.put(ACCESS, spec.access().code).put(BUFFER, frame.use(memory));
      return new Image(frame.get(NativeFunction.IMAGE_CREATE, device.address, info.address), device, spec);
    }
  }

  public Device device() {
    return device;
  }

  public ImageSpec spec() {
    return spec;
  }

  /** A range with a work-item for each pixel. */
  public Range range() {
    return switch (spec.kind()) {
      case IMAGE_1D, IMAGE_1D_BUFFER -> Range.of(spec.width());
      case IMAGE_1D_ARRAY, IMAGE_2D -> Range.of(spec.width(), spec.height());
      case IMAGE_2D_ARRAY, IMAGE_3D -> Range.of(spec.width(), spec.height(), spec.depth());
    };
  }

  /** Copies in every pixel, and returns this image. The caller may reuse the data as soon as this returns. */
  public Image write(Object data) {
    return write(null, spec.whole(), data);
  }

  /** The host data must be exactly the region's pixels. */
  public Image write(Queue queue, Region region, Object data) {
    CopyEnd.copy(queue, startOf(region), exactly(region, data), region.width(), region.height(), region.depth());
    return this;
  }

  /** Copies every pixel into host data, and returns that: {@code image.read(new byte[4 * width * height])}. */
  public <T> T read(T into) {
    return read(null, spec.whole(), into);
  }

  public <T> T read(Queue queue, Region region, T into) {
    CopyEnd.copy(queue, exactly(region, into), startOf(region), region.width(), region.height(), region.depth());
    return into;
  }

  /** Queues a fill with a colour, which is converted as write_image converts it. So UNORM takes 0 to 1. */
  public Image fill(double red, double green, double blue, double alpha) {
    return fill(null, spec.whole(), red, green, blue, alpha);
  }

  public Image fill(Queue queue, Region region, double red, double green, double blue, double alpha) {
    try (CallFrame frame = CallFrame.open()) {
      NativeFunction.IMAGE_FILL.run(frame.use(queue), frame.use(this), frame.words(region.x(), region.y(), region.z()),
          frame.words(region.width(), region.height(), region.depth()), frame.doubles(red, green, blue, alpha));
    }
    return this;
  }

  private CopyEnd startOf(Region region) {
    return CopyEnd.of(this, region.x(), region.y(), region.z());
  }

  /** Data of the wrong length nearly always has another number of channels, and would give a garbled picture. */
  private CopyEnd exactly(Region region, Object data) {
    long given = HostData.of(data).size(), pixel = (long) spec.order().channels() * spec.channel().type().size();
    if ((double) region.width() * region.height() * region.depth() * pixel != given)
      throw GpushimException.invalid(region.width() + " x " + region.height() + " x " + region.depth() + " pixels of "
          + pixel + " bytes do not match host data of " + given + " bytes");
    return CopyEnd.ofHost(data, 0, 0);
  }
}
