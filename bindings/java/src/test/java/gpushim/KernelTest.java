package gpushim;

import static gpushim.Fixtures.assertRefused;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class KernelTest {
  private final Device device = Fixtures.DEVICE;
  private final Kernel add = kernel("add");

  private static Kernel kernel(String name) {
    return Fixtures.PROGRAM.kernel(name);
  }

  @Test
  void aFutureCompletesWithTheWorkAndItsStagesMayCallTheLibraryAndBlock() throws Exception {
    Buffer x = device.upload(new float[] {1, 2});
    Queue queue = device.newQueue();
    add.launch(queue, Range.of(2), x, 3f);
    CompletableFuture<float[]> result = queue.completion().thenApply(nothing -> {
      add.launch(Range.of(2), x, 1f);
      device.queue().completion().join();
      return x.read(new float[2]);
    });
    queue.close();
    assertArrayEquals(new float[] {5, 6}, result.get(60, TimeUnit.SECONDS));
  }

  @Test
  void numbersStructsAndLocalMemoryReachTheKernel() {
    double[] out = new double[4];
    kernel("numbers").call(Range.of(1), (byte) -3, Argument.bits(Type.U32, 4_000_000_000L), 1L << 53, 0.5f, out);
    assertArrayEquals(new double[] {-3, 4e9, 0x1p53, 0.5}, out);
    byte[] pair = ByteBuffer.allocate(8).order(ByteOrder.nativeOrder()).putInt(3).putFloat(1.5f).array();
    float[] one = {0};
    kernel("pair").call(Range.of(1), Argument.struct(pair), Argument.out(one), null);
    assertEquals(5.5f, one[0]);
    Buffer places = device.allocate(Type.I32, 4);
    kernel("places").launch(Range.of(2, 2).local(2, 1).offset(5, 0), places, Argument.local(8));
    assertArrayEquals(new int[] {5, 6, 105, 106}, places.read(new int[4]));
  }

  @Test
  void aWrongArgumentIsRefusedByName() {
    Range one = Range.of(1);
    assertRefused("amount", () -> add.call(one, new float[1], 1.0));
    assertRefused("amount", () -> add.call(one, new float[1], 1));
    assertRefused("amount", () -> add.call(one, new float[1]));
    assertRefused("buffer of f32", () -> add.call(one, new int[1], 1f));
    assertRefused("buffer of f32", () -> add.launch(one, device.upload(new double[1]), 1f));
    assertRefused("upload it", () -> add.launch(one, new float[1], 1f));
    assertRefused("String", () -> add.call(one, "x", 1f));
    assertRefused("negative", () -> Range.of(-1));
  }

  @Test
  void aCallTakesArraysDirectBuffersAndBuffers() {
    float[] same = {1, 2}, large = new float[3_000_000];
    kernel("carry").call(Range.of(2), same, same);
    assertArrayEquals(new float[] {2, 3}, same);
    FloatBuffer direct = ByteBuffer.allocateDirect(8).order(ByteOrder.nativeOrder()).asFloatBuffer();
    kernel("carry").call(Range.of(2), device.upload(same), direct);
    assertEquals(4, direct.get(1));
    add.call(Range.of(large.length), large, 2f);
    assertTrue(IntStream.range(0, large.length).allMatch(index -> large[index] == 2));
    add.call(Range.of(2), Argument.in(same), 5f);
    assertArrayEquals(new float[] {2, 3}, same);
  }

  @Test
  void aReadOnlyBufferIsRefusedWhereTheKernelMayWrite() {
    FloatBuffer readOnly =
        ByteBuffer.allocateDirect(4).order(ByteOrder.nativeOrder()).asFloatBuffer().put(0, 7).asReadOnlyBuffer();
    assertRefused("read-only", () -> add.call(Range.of(1), readOnly, 1f));
    add.call(Range.of(1), Argument.in(readOnly), 1f);
    float[] to = {0};
    kernel("carry").call(Range.of(1), readOnly, to);
    assertEquals(8, to[0]);
  }

  @Test
  void threeComponentVectorsTakeOnlyPaddedRows() {
    Kernel stretch = kernel("stretch");
    assertRefused("padded", () -> stretch.call(Range.of(2), new float[9]));
    assertRefused("padded", () -> stretch.launch(Range.of(3), Tensor.matrix(device, Type.F32, 4, 3)));
    float[] points = {1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0};
    stretch.call(Range.of(3), points);
    assertEquals(18, points[10]);
  }

  @Test
  void axesThatAreLeftOutAreOneForASizeAndZeroForAnOffset() {
    Buffer places = device.allocate(Type.I32, 4);
    kernel("places").launch(Range.of(2, 2).local(2).offset(5), places, Argument.local(8));
    assertArrayEquals(new int[] {5, 6, 105, 106}, places.read(new int[4]));
    kernel("places").launch(Range.grid(2).local(2, 1), places, Argument.local(8));
    assertArrayEquals(new int[] {0, 1, 2, 3}, places.read(new int[4]));
    assertRefused("1 to 3 axes", () -> Range.of(1).local(1, 1, 1, 1));
  }

  @Test
  void threadsThatAppendToOneGraphEachGetTheirOwnSteps() {
    Buffer x = device.allocate(Type.F32, 1), y = device.allocate(Type.F32, 1);
    try (Graph graph = device.newGraph()) {
      IntStream steps = IntStream.range(0, 1000).parallel().flatMap(round
          -> IntStream.of(
              graph.appendLaunch(add, Range.of(1), x, 1f), graph.appendCopy(y, x), graph.appendFill(x, new float[1])));
      assertArrayEquals(IntStream.range(0, 3000).toArray(), steps.sorted().toArray());
    }
  }

  @Test
  void aCallReturnsAPrimitiveOrAnArray() {
    float[] x = {1, 5, 9};
    assertEquals(2, kernel("above").callFor(int.class, Range.of(3), x, 4f));
    assertArrayEquals(new float[] {2, 6, 10}, kernel("carry").callForArray(float[].class, 3, Range.of(3), x));
    assertRefused("buffer of i32", () -> kernel("above").callFor(float.class, Range.of(3), x, 4f));
    assertRefused("result of 1 bytes", () -> kernel("above").callFor(byte.class, Range.of(3), x, 4f));
    assertRefused("length 0", () -> kernel("carry").callForArray(float[].class, 0, Range.of(3), x));
    assertRefused("last pointer", () -> kernel("first").callFor(float.class, Range.of(1), x));
    int[] a = {1}, b = {2, 3};
    Kernel choose = kernel("choose");
    if (device.property("backend").equals("opencl")) {
      assertRefused(Status.UNSUPPORTED, "pointer", () -> choose.callFor(int[].class, Range.of(1), a, b, 1));
      return;
    }
    assertNull(choose.callFor(int[].class, Range.of(1), a, b, 0));
    assertSame(a, choose.callFor(int[].class, Range.of(1), a, b, 1));
    assertArrayEquals(new int[] {3}, choose.callFor(int[].class, Range.of(1), a, b, 3));
  }

  @Test
  void newThreadsShareAKernel() {
    List<CompletableFuture<Float>> sums = new ArrayList<>();
    for (int thread = 0; thread < 8; ++thread) {
      float amount = thread;
      sums.add(CompletableFuture.supplyAsync(() -> {
        try (Buffer x = device.upload(new float[1])) {
          for (int count = 0; count < 100; ++count) add.launch(Range.of(1), x, amount);
          return x.read(new float[1])[0];
        }
      }, work -> new Thread(work).start()));
    }
    for (int thread = 0; thread < 8; ++thread) assertEquals(100f * thread, sums.get(thread).join());
  }

  @Test
  void queuesEventsAndGraphsOrderWork() {
    Buffer x = device.upload(new float[3]), y = device.allocate(Type.F32, 3);
    try (Queue queue = device.newQueue(); Graph graph = device.newGraph()) {
      graph.fill(x, new float[] {5}).launch(add, Range.of(2), x, 1f).copy(y, x).setArgument(1, 1, 10f);
      graph.replay(queue);
      device.queue().after(queue.record());
      assertArrayEquals(new float[] {15, 15, 5}, y.read(new float[3]));
      assertEquals(3, graph.size());
      assertTrue(queue.await(Duration.ZERO));
      Duration time =
          queue.time(() -> kernel("spin").launch(queue, Range.of(1), device.upload(new int[1]), 10_000_000L));
      assertTrue(time.toMillis() >= 1, time.toString());
    }
  }

  @Test
  void theOptionsOfCudaLaunchesReachTheLibraryWhichRefusesThemForOpenClC() {
    Buffer x = device.upload(new float[2]);
    for (Range range : List.of(Range.of(2).cooperative(), Range.of(2).cluster(2), Range.largestGrid())) {
      assertRefused(Status.UNSUPPORTED, "clusters", () -> add.launch(range, x, 1f));
    }
    if (device.property("backend").equals("cuda")) {
      assertTrue(add.residentGroups(Range.of(0).local(64)) >= (long) device.property("compute_units"));
    } else {
      assertRefused(Status.UNSUPPORTED, "only CUDA", () -> add.residentGroups(Range.of(0).local(64)));
    }
  }

  @Test
  void severalFilesGoIntoOneBundle() {
    String head = ".version 6.0 .target sm_50 .address_size 64 ";
    Code bundle = Code.of(head + ".entry a() { ret; }").packWith(List.of(Code.of(head + ".entry b() { ret; }")), "");
    assertEquals(List.of("a", "b"), bundle.signatures().stream().map(Signature::name).toList());
  }

  @Test
  void javaStillThrowsAfterAKernelHasDividedByZero() {
    int[] zero = {0};
    String[] nothing = {null};
    kernel("divide").call(Range.of(1), new int[] {7}, 0);
    for (int round = 0; round < 20_000; ++round) {
      assertThrows(ArithmeticException.class, () -> zero[0] = 7 / zero[0]);
      assertThrows(NullPointerException.class, () -> nothing[0].length());
    }
  }
}
