package gpushim;

import java.util.ArrayList;
import java.util.List;

/** What is known of a kernel's parameters. */
public record Signature(String name, String symbol, List<Parameter> parameters) {
  /** {@code offset} is its place among the parameters of a packed call. */
  public record Parameter(
      String name, Type type, Type element, String typeName, long size, long offset, boolean readOnly) {}

  static List<Signature> listOf(Handle owner) {
    List<Signature> found = new ArrayList<>();
    try (Frame frame = Frame.open()) {
      long object = frame.use(owner);
      Block signature = frame.struct(48), one = frame.struct(48);
      for (long index = 0, count = frame.get(Call.SIGNATURE_COUNT, object); index < count; ++index) {
        Call.SIGNATURE_GET.run(object, index, signature.address);
        List<Parameter> parameters = new ArrayList<>();
        for (int position = 0; position < signature.getInt(4); ++position) {
          Call.SIGNATURE_PARAMETER.run(object, index, position, one.address);
          parameters.add(new Parameter(one.getText(32), Type.values()[one.getInt(4)], Type.values()[one.getInt(8)],
              one.getText(40), one.getLong(16), one.getLong(24), one.getInt(12) != 0));
        }
        found.add(new Signature(signature.getText(8), signature.getText(16), List.copyOf(parameters)));
      }
    }
    return List.copyOf(found);
  }
}
