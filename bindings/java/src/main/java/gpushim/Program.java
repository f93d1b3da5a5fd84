package gpushim;

import java.nio.file.Path;
import java.util.List;

/** Code that is built for a device. Its kernels stay valid after it is closed. */
public final class Program extends Handle {
  private Program(long address) {
    super(address);
  }

  /** Builds a file for the best device that can run it. */
  public static Program loadFile(Path file) {
    return loadFile(file, new BuildOptions());
  }

  public static Program loadFile(Path file, BuildOptions options) {
    try (Code code = Code.read(file)) {
      return load(code, options);
    }
  }

  public static Program load(Code code) {
    return load(code, new BuildOptions());
  }

  public static Program load(Code code, BuildOptions options) {
    try (CallFrame frame = CallFrame.open()) {
      long source = frame.use(code);
      return new Program(
          frame.get(NativeFunction.PROGRAM_BUILD, options.deviceAddress(), source, options.marshal(frame)));
    }
  }

  public Device device() {
    return Device.of(this);
  }

  /** The compiler's output, such as warnings. */
  public String log() {
    try (CallFrame frame = CallFrame.open()) {
      return Native.text(NativeFunction.PROGRAM_LOG.invoke(frame.use(this)));
    }
  }

  public List<Signature> signatures() {
    return Signature.listOf(this);
  }

  /** Finds a kernel by its symbol or its C++ name. */
  public Kernel kernel(String name) {
    try (CallFrame frame = CallFrame.open()) {
      return new Kernel(frame.get(NativeFunction.PROGRAM_KERNEL, frame.use(this), frame.text(name)));
    }
  }

  /** A CUDA module's {@code __device__} or {@code __constant__} variable. */
  public Buffer variable(String name) {
    try (CallFrame frame = CallFrame.open()) {
      return new Buffer(
          frame.get(NativeFunction.PROGRAM_GLOBAL, frame.use(this), frame.text(name)), device(), Type.UNKNOWN);
    }
  }
}
