package gpushim;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Reads the properties of a device or a kernel. */
final class Described {
  private static final int BOOLEAN = 2, TEXT = 3, LIST = 4;

  private Described() {}

  static Object property(Frame frame, long object, String name) {
    Block value = frame.struct(56);
    Call.PROPERTY_GET.run(object, frame.text(name), value.address);
    List<Long> integers = new ArrayList<>();
    for (int index = 0; index < value.getLong(8); ++index) integers.add(value.getLong(16 + 8 * index));
    int kind = value.getInt(4);
    if (kind == BOOLEAN) return integers.get(0) != 0;
    return kind == TEXT ? value.getText(48) : kind == LIST ? List.copyOf(integers) : integers.get(0);
  }

  static Map<String, Object> properties(Frame frame, long object) {
    Map<String, Object> all = new LinkedHashMap<>();
    for (int index = 0;; ++index) {
      String name = Native.text(frame.get(Call.PROPERTY_NAME, object, index));
      if (name == null) return all;
      all.put(name, property(frame, object, name));
    }
  }
}
