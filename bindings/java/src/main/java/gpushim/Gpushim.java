package gpushim;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Settings, and the report of the search for drivers. */
public final class Gpushim {
  /** One step of a search. */
  public record Attempt(String path, boolean ok, String outcome, String advice) {}

  /** {@code reason} says why it cannot be used, and what to do about it. */
  public record Driver(String name, boolean ok, String version, String reason, List<Attempt> attempts) {}

  private Gpushim() {}

  public static String version() {
    return Native.text(Call.VERSION.ask());
  }

  /** Sets "trace" or another setting, in place of its environment variable. Null goes back to that. */
  public static void set(String name, String value) {
    try (Frame frame = Frame.open()) {
      Call.SETTING_SET.run(frame.text(name), frame.text(value));
    }
  }

  /** The values in force, by the names of their variables. */
  public static Map<String, String> settings() {
    Map<String, String> values = new LinkedHashMap<>();
    try (Frame frame = Frame.open()) {
      for (String name : Call.SETTING_NAME.names())
        values.put(name, Native.text(frame.get(Call.SETTING_GET, frame.text(name))));
    }
    return values;
  }

  /** Opens every backend and compiler, and says how that went. */
  public static List<Driver> drivers() {
    return Call.DRIVER_NAME.names().stream().map(Gpushim::driver).toList();
  }

  /** The same for one of them, or for a library of linear algebra such as "cublas". */
  public static Driver driver(String name) {
    try (Frame frame = Frame.open()) {
      long text = frame.text(name);
      Block report = frame.struct(32), one = frame.struct(32);
      Call.DRIVER_REPORT.run(text, report.address);
      List<Attempt> attempts = new ArrayList<>();
      for (int index = 0; index < report.getInt(12); ++index) {
        Call.DRIVER_ATTEMPT.run(text, index, one.address);
        attempts.add(new Attempt(one.getText(8), one.getInt(4) != 0, one.getText(16), one.getText(24)));
      }
      return new Driver(name, report.getInt(8) != 0, report.getText(16), report.getText(24), List.copyOf(attempts));
    }
  }
}
