package gpushim;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

/** Compares the enums with the headers' text, so that a constant which C gains cannot be missed. */
class HeaderTest {
  /** The constants of the first enum after some text. */
  private static Map<String, Integer> declared(String header, String after, String prefix) throws IOException {
    String text = Files.readString(Path.of("../../api", header));
    int start = text.indexOf(after);
    return Pattern.compile("GPUSHIM_" + prefix + "(\\w+) = (\\d+)")
        .matcher(text.substring(start, text.indexOf("};", start)))
        .results()
        .collect(Collectors.toMap(found -> found.group(1), found -> Integer.valueOf(found.group(2))));
  }

  private static <E extends Enum<E>> Map<String, Integer> codes(E[] values, ToIntFunction<E> codeOf) {
    return Arrays.stream(values).collect(Collectors.toMap(Enum::name, codeOf::applyAsInt));
  }

  @Test
  void eachEnumHasTheConstantsOfTheHeader() throws IOException {
    assertEquals(declared("gpushim.h", "int32_t gpushim_status;", ""), codes(Status.values(), one -> one.code));
    assertEquals(declared("gpushim.h", "gpushim_code_kind;", "CODE_"), codes(Code.Kind.values(), one -> one.code));
    assertEquals(declared("gpushim.h", "GPUSHIM_MATH_", "MATH_"), codes(BuildOptions.Math.values(), one -> one.code));
    assertEquals(declared("gpushim.h", "GPUSHIM_TRACE_CALL", "TRACE_"), codes(Trace.Kind.values(), one -> one.code));
    // The types that are left out are only for arguments, so Java never receives one.
    assertEquals(
        declared("gpushim.h", "int32_t gpushim_type;", "(?!ANY_|ADDRESS)"), codes(Type.values(), one -> one.code));
    assertEquals(
        declared("gpushim_ops.h", "gpushim_unary;", ""), codes(Tensor.Unary.values(), one -> one.operation.code()));
    assertEquals(
        declared("gpushim_ops.h", "gpushim_binary;", ""), codes(Tensor.Binary.values(), one -> one.operation.code()));
    assertEquals(declared("gpushim_ops.h", "gpushim_reduction;", ""),
        codes(Tensor.Reduction.values(), one -> one.operation.code()));
  }

  @Test
  void aNameThatTheTableLacksIsAnError() {
    LinkageError error = assertThrows(LinkageError.class, () -> Header.struct("gpushim_range").field("width"));
    assertTrue(error.getMessage().contains("gpushim_range.width"), error.getMessage());
  }
}
