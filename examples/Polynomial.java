import gpushim.Bridge;
import gpushim.Code;
import gpushim.Device;
import gpushim.Kernel;
import gpushim.Program;
import gpushim.Range;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;

/**
 * A tiny JIT compiler: it generates a kernel for a polynomial, and calls it. The kernel is PTX if there is a CUDA
 * device, and OpenCL C if not. With --ptx or --opencl-c it only prints that code.
 */
public class Polynomial {
  /** The kernel replaces each x by the polynomial's value, and returns how many of those are positive. */
  static String generatePtx(float... coefficients) {
    return generate(PTX, "  fma.rn.f32 %%y, %%y, %%x, 0f%08X;%n", coefficients);
  }

  /** The same kernel in OpenCL C. */
  static String generateOpenClC(float... coefficients) {
    return generate(OPENCL_C, "  y = fma(y, x, as_float(0x%08Xu));%n", coefficients);
  }

  /** Writes one step of Horner's rule for each coefficient. Coefficients are written as bits, so none is rounded. */
  private static String generate(String template, String step, float... coefficients) {
    StringBuilder horner = new StringBuilder();
    for (float coefficient : coefficients) {
      horner.append(String.format(step, Float.floatToRawIntBits(coefficient)));
    }
    return template.replace("HORNER", horner);
  }

  static Kernel compile(float... coefficients) {
    if (!Device.list("cuda", false).isEmpty()) {
      byte[] ptx = generatePtx(coefficients).getBytes(StandardCharsets.UTF_8);
      return Bridge.initialize().makeKernel(ptx, "polynomial");
    }
    // This takes the best device that can build it: an OpenCL device, or else `host`.
    try (Code code = Code.of(generateOpenClC(coefficients)); Program program = Program.load(code)) {
      return program.kernel("polynomial");
    }
  }

  public static void main(String[] arguments) {
    float[] coefficients = {1, 0, -5}; // x * x - 5
    if (Arrays.asList(arguments).contains("--ptx")) {
      System.out.print(generatePtx(coefficients));
      return;
    }
    if (Arrays.asList(arguments).contains("--opencl-c")) {
      System.out.print(generateOpenClC(coefficients));
      return;
    }
    try (Kernel kernel = compile(coefficients)) {
      float[] values = {1, 2, 3, 4};
      int positive = kernel.callFor(int.class, Range.of(values.length), values);
      System.out.println(Arrays.toString(values) + ", " + positive + " positive");
      Device device = kernel.device();
      System.out.println("on " + Bridge.on(device).availableProcessors() + " cores of " + device.id());
    }
  }

  // clang-format off
  private static final String PTX = """
      .version 6.0
      .target sm_50
      .address_size 64
      .visible .entry polynomial(.param .u64 values, .param .u64 result) {
        .reg .u32 %group, %width, %item;
        .reg .u64 %at, %result;
        .reg .f32 %x, %y;
        .reg .pred %positive;
        ld.param.u64 %at, [values];
        ld.param.u64 %result, [result];
        mov.u32 %group, %ctaid.x;
        mov.u32 %width, %ntid.x;
        mov.u32 %item, %tid.x;
        mad.lo.u32 %item, %group, %width, %item;
        mad.wide.u32 %at, %item, 4, %at;
        ld.f32 %x, [%at];
        mov.f32 %y, 0.0;
      HORNER  st.f32 [%at], %y;
        setp.gt.f32 %positive, %y, 0.0;
        @%positive red.add.u32 [%result], 1;
        ret;
      }
      """;

  private static final String OPENCL_C = """
      kernel void polynomial(global float* values, global int* result) {
        float x = values[get_global_id(0)];
        float y = 0;
      HORNER  values[get_global_id(0)] = y;
        if (y > 0) atomic_inc(result);
      }
      """;
  // clang-format on
}
