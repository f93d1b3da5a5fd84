package gpushim;

import gpushim.ImageSpec.Channel;
import gpushim.ImageSpec.Order;
import java.awt.image.BufferedImage;

/** Converts between images and the pictures of ImageIO. Only this class needs the module java.desktop. */
public final class Pictures {
  /** Where red, green, blue and alpha are in the int that getRGB gives. */
  private static final int[] SHIFTS = {16, 8, 0, 24};

  private Pictures() {}

  /** Copies a picture to a new 2-D image: R of UNORM8 or UNORM16 if it is grey, and otherwise RGB or RGBA of UNORM8. */
  public static Image upload(Device device, BufferedImage picture) {
    int width = picture.getWidth(), height = picture.getHeight(), type = picture.getType();
    // getRGB would apply a gamma curve to grey.
    if (type == BufferedImage.TYPE_BYTE_GRAY || type == BufferedImage.TYPE_USHORT_GRAY) {
      Channel channel = type == BufferedImage.TYPE_BYTE_GRAY ? Channel.UNORM8 : Channel.UNORM16;
      Object samples = picture.getRaster().getDataElements(0, 0, width, height, null);
      return device.newImage(ImageSpec.of2d(Order.R, channel, width, height)).write(samples);
    }
    Order order = picture.getColorModel().hasAlpha() ? Order.RGBA : Order.RGB;
    int[] packed = picture.getRGB(0, 0, width, height, null, 0, width);
    int channels = order.channels();
    byte[] samples = new byte[Math.multiplyExact(packed.length, channels)];
    for (int at = 0; at < samples.length; ++at) samples[at] = (byte) (packed[at / channels] >> SHIFTS[at % channels]);
    return device.newImage(ImageSpec.of2d(order, Channel.UNORM8, width, height)).write(samples);
  }

  /** Waits for the default queue, and copies an image of one of those formats to a new picture. */
  public static BufferedImage download(Image image) {
    ImageSpec spec = image.spec();
    int width = Math.toIntExact(spec.width()), height = Math.toIntExact(spec.height());
    BufferedImage picture = new BufferedImage(width, height, pictureType(spec));
    // A raster takes its samples as red, green, blue and alpha, whatever their order in its memory.
    int count = Math.multiplyExact(width * height, spec.order().channels());
    Object samples = spec.channel() == Channel.UNORM8 ? new byte[count] : new short[count];
    picture.getRaster().setDataElements(0, 0, width, height, image.read(samples));
    return picture;
  }

  private static int pictureType(ImageSpec spec) {
    boolean isFlat = spec.kind() == ImageSpec.Kind.IMAGE_2D, isBytes = isFlat && spec.channel() == Channel.UNORM8;
    if (isBytes && spec.order() == Order.R) return BufferedImage.TYPE_BYTE_GRAY;
    if (isBytes && spec.order() == Order.RGB) return BufferedImage.TYPE_3BYTE_BGR;
    if (isBytes && spec.order() == Order.RGBA) return BufferedImage.TYPE_4BYTE_ABGR;
    if (isFlat && spec.channel() == Channel.UNORM16 && spec.order() == Order.R) return BufferedImage.TYPE_USHORT_GRAY;
    throw GpushimException.invalid(
        "a picture is a 2-D image with R, RGB or RGBA of UNORM8, or with R of UNORM16, and this is " + spec);
  }
}
