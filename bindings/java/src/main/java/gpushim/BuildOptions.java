package gpushim;

import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;

/** Where and how code is built. Each method changes this object, and returns it. */
public final class BuildOptions {
  /** STRICT fuses nothing, so that results can match Java's. */
  public enum Math { DEFAULT, STRICT, FAST }

  private final List<String> defines = new ArrayList<>(), folders = new ArrayList<>(), cudaFlags = new ArrayList<>(),
                             openClFlags = new ArrayList<>(), templates = new ArrayList<>();
  private final Map<String, String> headers = new LinkedHashMap<>();
  private final List<Code> linked = new ArrayList<>();
  private Math math = Math.DEFAULT;
  private String selector;
  private Device device;

  /** Builds for exactly this device. */
  public BuildOptions device(Device chosen) {
    device = chosen;
    selector = null;
    return this;
  }

  /** Builds for the best device that fits the selector and can run the code. */
  public BuildOptions device(String chosen) {
    device = null;
    selector = chosen;
    return this;
  }

  public BuildOptions math(Math chosen) {
    math = Objects.requireNonNull(chosen);
    return this;
  }

  public BuildOptions define(String name, Object value) {
    return add(defines, name + "=" + (value instanceof Boolean truth ? (truth ? 1 : 0) : value));
  }

  public BuildOptions includeFolder(Path folder) {
    return add(folders, folder.toFile().getPath());
  }

  /** A header in memory, which is found before any file of that name. */
  public BuildOptions header(String name, String text) {
    headers.put(name, text);
    return this;
  }

  public BuildOptions cudaFlag(String flag) {
    return add(cudaFlags, flag);
  }

  public BuildOptions openClFlag(String flag) {
    return add(openClFlags, flag);
  }

  /** On CUDA: more code to link. */
  public BuildOptions link(Code code) {
    return add(linked, code);
  }

  /** For CUDA C++: a kernel template to compile now. */
  public BuildOptions instantiate(String template) {
    return add(templates, template);
  }

  private <T> BuildOptions add(List<T> list, T item) {
    list.add(Objects.requireNonNull(item));
    return this;
  }

  long deviceAddress() {
    return device != null ? device.address : 0;
  }

  long lay(Frame frame) {
    Block options = frame.struct(128).putInt(math.ordinal()).putLong(frame.text(selector));
    Block files = frame.block(24 * headers.size()), codes = frame.block(8 * linked.size());
    headers.forEach((name, text) -> {
      byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
      files.putLong(frame.text(name)).putLong(frame.bytes(bytes)).putLong(bytes.length);
    });
    for (Code code : linked) codes.putLong(frame.use(code));
    Consumer<List<String>> putTexts = texts -> {
      Block pointers = frame.block(8 * texts.size());
      for (String text : texts) pointers.putLong(frame.text(text));
      options.putLong(pointers.address).putLong(texts.size());
    };
    List.of(defines, folders).forEach(putTexts);
    options.putLong(files.address).putLong(headers.size());
    List.of(cudaFlags, openClFlags).forEach(putTexts);
    options.putLong(codes.address).putLong(linked.size());
    putTexts.accept(templates);
    return options.address;
  }
}
