package gpushim;

import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;

/** Loads the native library, and declares its methods. Each class loader unpacks its own copy from the jar. */
final class Native {
  static {
    String system = System.getProperty("os.name").toLowerCase(Locale.ROOT).split(" ")[0];
    String name = "gpushim-jni-" + system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64") + ".jnilib";
    String folder = System.getProperty("gpushim.tmpdir", System.getProperty("java.io.tmpdir"));
    try (InputStream bytes = Native.class.getResourceAsStream(name)) {
      if (bytes == null) throw new UnsatisfiedLinkError("this jar of gpushim has no " + name);
      load(bytes, Files.createTempFile(Path.of(folder), "gpushim-", ".jnilib").toAbsolutePath());
    } catch (IOException error) {
      throw new UnsatisfiedLinkError(
          "cannot unpack gpushim's library: " + error + "; name a folder in -Dgpushim.tmpdir");
    }
  }

  private Native() {}

  private static void load(InputStream bytes, Path file) throws IOException {
    try {
      try (var output = Files.newOutputStream(file)) {
        bytes.transferTo(output);
      }
      System.load(file.toString());
    } catch (UnsatisfiedLinkError error) {
      throw new UnsatisfiedLinkError(
          error.getMessage() + "; if that folder is noexec, name another in -Dgpushim.tmpdir");
    } finally {
      if (!file.toFile().delete()) file.toFile().deleteOnExit();
    }
  }

  /** The library calls this when device memory runs short, since the JVM's collector does not count that memory. */
  private static void collect() {
    var canary = new WeakReference<>(new Object());
    System.gc();
    if (!canary.refersTo(null)) forceCollection(); // -XX:+DisableExplicitGC makes System.gc() do nothing
    Handle.releaseCollected();
  }

  static String text(long address) {
    return address == 0
        ? null
        : StandardCharsets.UTF_8.decode(view(address, (int) NativeFunction.LENGTH_OF.invoke(address))).toString();
  }

  static native long find(String name);

  /** An entry of header_table.cpp, or -1. */
  static native int headerValue(String name);

  static native long call(long function, long a, long b, long c, long d, long e, long f, long g);

  /**
   * Calls {@code gpushim_call}. {@code arrays} has an entry for each of the call's objects: the Java array that holds
   * it, or null. For an object in an array, the field {@code memory} is its offset in bytes.
   */
  static native int callPacked(long call, Object[] arrays);

  /** Calls {@code gpushim_event_on_done}, with a callback that calls {@link Completion#finish}. */
  static native int onDone(long event, Completion completion);

  static native void copy(Object array, long offset, long address, long size, boolean toArray);

  static native ByteBuffer view(long address, int size);

  static native long addressOf(java.nio.Buffer direct);

  private static native void forceCollection();
}
