package gpushim;

import static gpushim.Fixtures.DEVICE;
import static gpushim.Fixtures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import gpushim.ImageSpec.Channel;
import gpushim.ImageSpec.Order;
import gpushim.Sampler.Addressing;
import gpushim.Sampler.Filter;
import java.awt.image.BufferedImage;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** Images, samplers, rectangular copies and mapping. */
class ImageTest {
  private static final Program IMAGES =
      Program.loadFile(Path.of("../../tests/bindings/images.cl"), new BuildOptions().device(DEVICE));

  private static float[] counting(int count) {
    float[] values = new float[count];
    for (int index = 0; index < count; ++index) values[index] = index;
    return values;
  }

  private static Image grey(int width, int height) {
    return DEVICE.newImage(ImageSpec.of2d(Order.R, Channel.F32, width, height)).write(counting(width * height));
  }

  private static float[] seenByKernel(Image image, int pixels) {
    Buffer out = DEVICE.allocate(Type.F32, 4L * pixels);
    String kind = image.spec().kind().name().substring("IMAGE_".length()).toLowerCase(Locale.ROOT);
    Kernel kernel = IMAGES.kernel("dump_" + kind);
    assertEquals(image.spec().kind(), kernel.signature().parameters().get(0).imageKind());
    kernel.launch(image.range(), image, out);
    return out.read(new float[4 * pixels]);
  }

  @Test
  void aKernelReadsEveryKind() {
    Order order = Order.RGBA;
    Channel real = Channel.F32;
    for (ImageSpec spec : List.of(ImageSpec.of1d(order, real, 24), ImageSpec.of1dArray(order, real, 8, 3),
             ImageSpec.of2d(order, real, 8, 3), ImageSpec.of2dArray(order, real, 4, 3, 2),
             ImageSpec.of3d(order, real, 4, 3, 2))) {
      Image image = DEVICE.newImage(spec).write(counting(96));
      assertArrayEquals(counting(96), seenByKernel(image, 24));
      assertArrayEquals(counting(96), image.read(new float[96]));
    }
    assertArrayEquals(counting(96), seenByKernel(DEVICE.upload(counting(96)).asImage(order, real), 24));
  }

  @Test
  void threeChannelsAreOpaqueAndComeBackAsThree() {
    ImageSpec spec = ImageSpec.of2d(Order.RGB, Channel.UNORM8, 1, 2);
    Image image = DEVICE.newImage(spec).write(new byte[] {0, 51, 102, -1, 0, 0}), out = DEVICE.newImage(spec);
    assertArrayEquals(new float[] {0, 0.2f, 0.4f, 1, 1, 0, 0, 1}, seenByKernel(image, 2), 1e-6f);
    IMAGES.kernel("invert").launch(out.range(), image, out);
    assertArrayEquals(new byte[] {-1, -52, -103, 0, -1, -1}, out.read(new byte[6]));
    Image reals = DEVICE.newImage(ImageSpec.of2d(Order.RGB, Channel.F32, 1, 1)).write(new float[] {5, 6, 7});
    assertArrayEquals(new float[] {5, 6, 7, 1}, seenByKernel(reals, 1));
  }

  @Test
  void aPictureKeepsItsColours() {
    for (int type : new int[] {BufferedImage.TYPE_INT_RGB, BufferedImage.TYPE_INT_ARGB, BufferedImage.TYPE_3BYTE_BGR,
             BufferedImage.TYPE_BYTE_INDEXED, BufferedImage.TYPE_BYTE_GRAY, BufferedImage.TYPE_USHORT_GRAY}) {
      BufferedImage picture = new BufferedImage(2, 1, type);
      picture.setRGB(0, 0, 2, 1, new int[] {0xffff3300, 0x80006699}, 0, 2);
      Image image = Pictures.upload(DEVICE, picture);
      assertArrayEquals(
          picture.getRGB(0, 0, 2, 1, null, 0, 2), Pictures.download(image).getRGB(0, 0, 2, 1, null, 0, 2));
      if (image.spec().order() != Order.R) assertEquals(0.2f, seenByKernel(image, 2)[1], 1e-6f);
    }
  }

  @Test
  void aSamplerHasItsAddressingAndFilter() {
    Kernel kernel = IMAGES.kernel("sample");
    Buffer out = DEVICE.allocate(Type.F32, 1);
    kernel.launch(Range.of(1), grey(4, 1), DEVICE.newSampler(false, Addressing.CLAMP, Filter.LINEAR), 2f, 0.5f, out);
    assertEquals(1.5f, out.read(new float[1])[0]);
    kernel.launch(
        Range.of(1), grey(4, 1), DEVICE.newSampler(true, Addressing.REPEAT, Filter.NEAREST), 1.375f, 0.5f, out);
    assertEquals(1f, out.read(new float[1])[0]);
    assertEquals(
        List.of(false, true), kernel.signature().parameters().stream().limit(2).map(one -> one.isSampler()).toList());
  }

  @Test
  void regionsAreReadWrittenAndFilledWithAPitch() {
    Image image = grey(3, 3)
                      .fill(null, Region.of(0, 2, 2, 1), 9, 0, 0, 0)
                      .write(null, Region.of(2, 0, 1, 2), new float[] {-1, -2});
    assertArrayEquals(new float[] {0, 1, -1, 3, 4, -2, 9, 9, 8}, image.read(new float[9]));
    float[] padded = {7, 7, 7, 7, 7, 7};
    CopyEnd.copy(null, CopyEnd.ofHost(Argument.slice(padded, 1, 5), 12, 0), CopyEnd.of(image, 1, 1, 0), 2, 2, 1);
    assertArrayEquals(new float[] {7, 4, -2, 7, 9, 8}, padded);
    FloatBuffer direct = ByteBuffer.allocateDirect(24).order(ByteOrder.nativeOrder()).asFloatBuffer().put(0, padded);
    CopyEnd.copy(null, CopyEnd.of(image, 0, 0, 0), CopyEnd.ofHost(direct, 16, 0), 1, 2, 1);
    assertArrayEquals(new float[] {7, 9}, image.read(null, Region.of(0, 0, 1, 2), new float[2]));
  }

  @Test
  void aRectangleOfABufferIsReadWrittenAndCopied() {
    Buffer buffer = DEVICE.upload(counting(9));
    CopyEnd.copy(null, CopyEnd.of(buffer, 4, 12, 0), CopyEnd.ofHost(new float[] {-1, -2}, 0, 0), 4, 2, 1);
    CopyEnd.copy(null, CopyEnd.of(buffer, 20, 12, 0), CopyEnd.of(buffer, 0, 12, 0), 4, 2, 1);
    float[] block = new float[6];
    CopyEnd.copy(null, CopyEnd.ofHost(block, 0, 0), CopyEnd.of(buffer, 4, 12, 0), 8, 3, 1);
    assertArrayEquals(new float[] {-1, 2, -2, 0, 7, 3}, block);
  }

  @Test
  void aGraphFillsLaunchesAndCopiesImages() {
    Image image = grey(2, 2), out = grey(2, 2);
    Buffer buffer = DEVICE.allocate(Type.F32, 4);
    Graph graph = DEVICE.newGraph().fill(image, Region.of(0, 1, 1, 1), 9, 0, 0, 0);
    graph.launch(IMAGES.kernel("invert"), out.range(), image, out);
    assertEquals(2, graph.appendCopy(CopyEnd.of(buffer, 0, 0, 0), CopyEnd.of(out, 0, 0, 0), 2, 2, 1));
    graph.replay();
    assertArrayEquals(new float[] {1, 0, -8, -2}, buffer.read(new float[4]));
  }

  @Test
  void aMappingWritesThroughAndWhatOutlivesItStaysValid() {
    Buffer buffer = DEVICE.upload(counting(1 << 18));
    List<java.nio.Buffer> kept = new ArrayList<>();
    buffer.map(
        null, Access.READ_WRITE, bytes -> kept.addAll(List.of(bytes, bytes.asFloatBuffer().put(0, bytes.getFloat(8)))));
    assertArrayEquals(new float[] {2, 1, 2}, buffer.read(new float[3]));
    assertThrows(ReadOnlyBufferException.class, () -> buffer.map(null, Access.READ_ONLY, bytes -> bytes.putInt(1)));
    buffer.close();
    System.gc();
    DEVICE.upload(new float[1 << 18]).close(); // which would reuse the memory if it had been released
    DEVICE.trim();
    assertEquals(0, kept.get(0).remaining());
    assertEquals(5f, ((FloatBuffer) kept.get(1)).get(5));
  }

  @Test
  void mistakesAreRefusedWithTheCause() {
    Image image = grey(2, 2);
    Buffer out = DEVICE.allocate(Type.F32, 16);
    assertRefused("host data of 12 bytes", () -> image.write(new float[3]));
    assertRefused("I32", () -> image.write(new int[4]));
    assertRefused("spans 24 bytes",
        () -> CopyEnd.copy(null, CopyEnd.ofHost(new float[5], 16, 0), CopyEnd.of(image, 0, 0, 0), 2, 2, 1));
    assertRefused("both there",
        () -> DEVICE.newGraph().copy(CopyEnd.of(out, 0, 0, 0), CopyEnd.ofHost(new float[1], 0, 0), 4, 1, 1));
    assertRefused("image3d_t in`", () -> IMAGES.kernel("dump_3d").launch(Range.of(1), image, out));
    assertRefused("launch()", () -> IMAGES.kernel("dump_2d").call(Range.of(1), image, new float[4]));
  }
}
