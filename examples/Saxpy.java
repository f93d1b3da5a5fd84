import java.nio.file.Path;
import java.util.Arrays;

/** Run it in examples/kernels: java -cp gpushim.jar ../Saxpy.java */
public class Saxpy {
  public static void main(String[] arguments) {
    try (var program = gpushim.Program.loadFile(Path.of("saxpy.cl"))) {
      float[] x = {1, 2, 3}, y = {10, 20, 30};
      program.kernel("saxpy").call(gpushim.Range.of(3), 2f, x, y); // the packed call, on plain arrays
      System.out.println(Arrays.toString(y));
    }
  }
}
